// A process with many links does its idle work less often. Here two links count as many.
import { LEASE, POD } from "../../shared/k8s/mod.ts";
import { QUICK_RECOVERY, type Scene, test, until, useTimers } from "../support/mod.ts";
import { consumerNames } from "../support/nats.ts";
import { runMainJob } from "./main-job.ts";

useTimers({ ...QUICK_RECOVERY, linksAtFullPace: 1, leaseRenewalMs: 1000, leaseRetryMs: 200, pullMs: 1000 });

async function twoLinks(scene): Promise<Scene> {
  const s = await scene();
  s.writeConfig({ config: { links: [s.link(), s.link({ tenant: s.spare.name })] } });
  await s.granted();
  s.up();
  await until("there is a mirror", () => s.mirror());
  return s;
}

test("a consumer is made with its first event, also after NATS has lost everything", async ({ scene, expect }) => {
  const s = await twoLinks(scene);
  const streams = ["tenant", "host"].map((side) => `podferry_state_${s.tenant.name}_${s.host.name}_${side}`);
  const names = () => consumerNames(s.nats, streams);
  expect(await names()).toContain("node-mirror_nodeview_podferry_dev_v1");
  expect(await names()).not.toContain("pod-forward_pod");
  await runMainJob(s);
  expect(await names()).toContain("pod-forward_pod");

  const pod = await s.launch("before");
  await s.nats.wipe();
  await s.tenant.delete(pod);
  await s.launch("after");
  await until("the deleted pod is gone", async () => !(await s.tenant.get(POD, pod.metadata)));
});

test("a mirror that comes later gets its lease, and a lease that is deleted comes back", async ({ scene }) => {
  const s = await twoLinks(scene);
  const leaseOf = (name: string) => s.tenant.get(LEASE, { namespace: "kube-node-lease", name });
  const times = new Set();
  await until(
    "the lease is renewed twice",
    async () => times.add((await leaseOf(s.node.name))?.spec.renewTime).size > 3,
  );

  const { name } = await s.addNode();
  const lease = await until("the new mirror has a lease", () => leaseOf(name));
  await s.tenant.delete(lease);
  await until("it has one again", () => leaseOf(name));
});
