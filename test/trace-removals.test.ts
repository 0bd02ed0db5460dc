import { POD } from "../shared/k8s/mod.ts";
import { test, until } from "./support/mod.ts";

test("trace tells that the host preempted, evicted or deleted a pod", async ({ scene, expect }) => {
  const s = await scene();
  s.up();
  const traceAfter = async (name: string, remove: (path: string) => Promise<unknown>): Promise<string> => {
    const pod = await s.launch(name);
    const hostPod = await until("it is on the host", () => s.hostPodOf(pod));
    await remove(`/api/v1/namespaces/${hostPod.metadata.namespace}/pods/${name}`);
    await until("the tenant pod is gone", async () => !(await s.tenant.get(POD, pod.metadata)));
    return (await s.cli("trace", `${s.namespace}/${name}`)).stdout;
  };
  // As a scheduler does it.
  const preempt = async (path: string): Promise<void> => {
    const condition = { type: "DisruptionTarget", status: "True", reason: "PreemptionByScheduler", message: "no room" };
    const contentType = "application/strategic-merge-patch+json";
    await s.host.request("PATCH", `${path}/status`, { body: { status: { conditions: [condition] } }, contentType });
    await s.host.request("DELETE", path);
  };
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name: "evicted" } };

  const [preempted, evicted, deleted] = await Promise.all([
    traceAfter("preempted", preempt),
    traceAfter("evicted", (path) => s.host.request("POST", `${path}/eviction`, { body: eviction })),
    traceAfter("deleted", (path) => s.host.request("DELETE", path)),
  ]);
  expect(preempted).toMatch(RegExp(`${s.host.name} +disrupted: PreemptionByScheduler: no room`));
  expect(evicted).toMatch(RegExp(`${s.host.name} +disrupted: EvictionByEvictionAPI`));
  expect(deleted).toContain(`disrupted: RemovedByHost: ${s.host.name} removed the pod`);
});
