// A tenant's pods hold up no host, and a host's troubles lose no tenant's pod.
import { expect } from "vitest";
import { isReady, isTerminating, type KubeObject, NODE, POD, type Pod } from "../../shared/k8s/mod.ts";
import { LABEL } from "../../shared/protocol/mod.ts";
import { stays, test, until, useTimers } from "../support/mod.ts";
import { becomes, isHeldUp, minorVersionOf, starts } from "./pod-checks.ts";

useTimers({ deadNodeRecheckMs: 1000 });

const APP = { name: "app", image: "example.test/app:1" };

test("a node that is taken back, one that is drained, and one that dies", async ({ scene: open }) => {
  const scene = await open({ nodes: 3 });
  const { tenant, host, namespace } = scene;
  const [full = "", drained = "", dying = ""] = scene.nodes.map(({ name }) => name);
  const changeNode = (name: string, patch: object, subresource?: string) =>
    host.patch({ ...NODE, metadata: { name } }, patch, { type: "strategic", subresource });
  const hostPodOf = (pod: Pod) => until(`${pod.metadata.name} has a host pod`, () => scene.hostPodOf(pod));
  scene.up();

  const takenBack = async () => {
    const { allocatable } = (await host.get(NODE, { name: full }))?.status ?? {};
    const spec = { nodeName: full, containers: [{ ...APP, resources: { requests: { cpu: allocatable?.cpu ?? "" } } }] };
    const filler = await scene.launch("filler", spec);
    const waiting = await scene.submit("waiting", spec);
    await isHeldUp(scene, waiting, "HostUnschedulable", /Insufficient cpu/);
    const elsewhere = Object.fromEntries(Object.keys(scene.pool).map((key) => [key, `${scene.id}-withdrawn`]));
    await changeNode(full, { metadata: { labels: elsewhere } });
    await isHeldUp(scene, waiting, "NodeNotLent", new RegExp(full));
    expect(await scene.hostPodOf("waiting")).toBeUndefined();
    expect(isTerminating(await hostPodOf(filler))).toBe(false);
    await changeNode(full, { metadata: { labels: scene.pool } });
    await tenant.delete(filler);
    expect((await starts(scene, waiting)).metadata.uid).toBe(waiting.metadata.uid);
  };

  const drain = async () => {
    const addDaemonSet = (app: string) => {
      const spec = { nodeSelector: { "kubernetes.io/hostname": drained }, containers: [APP] };
      const template = { metadata: { labels: { app } }, spec };
      const daemonSet = { apiVersion: "apps/v1", kind: "DaemonSet", metadata: { namespace, name: app } };
      return tenant.create({ ...daemonSet, spec: { selector: { matchLabels: { app } }, template } } as KubeObject);
    };
    const podOf = (app: string, check: (pod: Pod) => boolean) =>
      until(`${app} has such a pod`, async () =>
        (await tenant.list(POD, { namespace, labelSelector: `app=${app}` })).find(check),
      );
    await addDaemonSet("agent");
    const evicted = await podOf("agent", isReady);
    await changeNode(drained, { spec: { unschedulable: true } });
    await until("the mirror is cordoned", async () => (await scene.mirror(drained))?.spec?.unschedulable);
    await host.delete(await hostPodOf(evicted));
    const next = await podOf("agent", ({ metadata }) => metadata.uid !== evicted.metadata.uid);
    await isHeldUp(scene, next, "HostNodeDrained", /cordoned/);
    // A DaemonSet that was not evicted passes the cordon, as at home.
    await addDaemonSet("newcomer");
    await podOf("newcomer", isReady);
    expect(await scene.hostPodOf(next)).toBeUndefined();
    await changeNode(drained, { spec: { unschedulable: false } });
    await starts(scene, next);
  };

  const death = async () => {
    const spec = { nodeName: dying, terminationGracePeriodSeconds: 1 };
    const stranded = await scene.launch("ledger", spec, { fate: "never-stops" });
    await tenant.delete(stranded, { gracePeriodSeconds: 0 });
    const successor = await scene.submit("ledger", { nodeName: drained });
    await isHeldUp(scene, successor, "PreviousPodStopping", /earlier pod/);
    await stays("a live node keeps its say", () => scene.hostPodOf(stranded), 2000);
    scene.nodes[2]?.stop();
    await changeNode(dying, { status: { conditions: [{ type: "Ready", status: "False" }] } }, "status");
    await starts(scene, successor);
  };

  await Promise.all([takenBack(), drain().then(death)]);
}, 180_000);

test("marks, generations and a refused debugger on a running pod", async ({ scene: open }) => {
  const scene = await open({ link: { pods: { patchAnnotation: true } } });
  const { tenant, host } = scene;
  scene.up();
  const annotations = Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [`k${index}`, "v".repeat(45)]));
  const labels = { "iam.test/role": "admin" };
  const [pod, crowded, broken] = await Promise.all([
    scene.launch("app", {}, { labels }),
    scene.launch("crowded", {}, { annotations }),
    scene.launch("broken", {}, { labels }),
  ]);
  const follows = (each: Pod, what: string, check: (hostPod: Pod) => unknown) =>
    until(what, () => scene.hostPodOf(each).then((hostPod) => (hostPod && check(hostPod) ? hostPod : undefined)));

  await tenant.patch(crowded, { metadata: { annotations: { k7: null } } });
  const { metadata } = await follows(crowded, "k7 goes", (hostPod) => !hostPod.metadata.annotations?.k7);
  expect(Object.keys(metadata.annotations ?? {})).toHaveLength(5000);

  const addDebugger = (name: string, add: string[]) => {
    const ephemeralContainers = [{ ...APP, name, securityContext: { capabilities: { add } } }];
    return tenant.patch(
      pod,
      { spec: { ephemeralContainers } },
      { type: "strategic", subresource: "ephemeralcontainers" },
    );
  };
  await addDebugger("tracer", ["SYS_PTRACE"]);
  const endOfTracer = ({ status }: Pod) => status?.ephemeralContainerStatuses?.[0]?.state?.terminated;
  expect(endOfTracer(await becomes(scene, pod, "shows the debugger's end", endOfTracer))).toMatchObject({
    reason: "HostRefusedChange",
    message: expect.stringMatching(/SYS_PTRACE/),
  });

  await tenant.patch(broken, { metadata: { annotations: { "podferry.dev/patch": "spec: [" } } });
  scene.writeConfig({ link: { pods: { patchAnnotation: true, dropMarks: ["iam.test/*"], security: "privileged" } } });
  for (const each of [pod, broken]) {
    const hostPod = await follows(each, "the mark goes", ({ metadata }) => !metadata.labels?.["iam.test/role"]);
    expect(hostPod.metadata.labels?.[LABEL.tenant]).toBe(tenant.name);
  }

  const { generation } = (await addDebugger("plain", [])).metadata;
  const hostPod = await follows(pod, "the next debugger follows", ({ spec }) => spec.ephemeralContainers?.length);
  expect(hostPod.spec.ephemeralContainers?.map(({ name }) => name)).toEqual(["plain"]);
  if (Math.min(await minorVersionOf(tenant), await minorVersionOf(host)) < 34) return;
  expect((await scene.tenantPod(pod))?.status?.observedGeneration).toBeLessThan(generation ?? 0);
  const status = { observedGeneration: hostPod.metadata.generation };
  await host.patch(hostPod, { status }, { subresource: "status" });
  await becomes(scene, pod, "has observed it", (now) => now.status?.observedGeneration === generation);
}, 180_000);
