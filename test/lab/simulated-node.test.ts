import { expect } from "vitest";
import { CONFIG_MAP, LEASE, NODE, POD, type Pod, SECRET } from "../../shared/k8s/mod.ts";
import { isReady, type Scene, stays, test, until } from "../support/mod.ts";

/** Creates the pod on the host itself, with no podferry between. */
async function onHost(
  s: Scene,
  pod: Pod,
): Promise<{ pod: Pod; read(): Promise<Pod | undefined>; reaches(phase: string): Promise<Pod> }> {
  await s.addNamespace({ on: s.host });
  const read = () => s.host.get(POD, pod.metadata);
  const reaches = (phase: string) =>
    until(`the pod is ${phase}`, () => read().then((now) => now?.status?.phase === phase && now));
  return { pod: await s.host.create(pod), read, reaches };
}

test("a node says that it is simulated, and renews its lease", async ({ scene }) => {
  const s = await scene();
  const node = await s.host.get(NODE, { name: s.node.name });
  expect(node?.metadata.labels).toMatchObject({ "node.kubernetes.io/instance-type": "simulated" });
  expect(node?.status?.nodeInfo?.osImage).toBe("Simulated node");
  const renewed = async () =>
    (await s.host.get(LEASE, { namespace: "kube-node-lease", name: s.node.name }))?.spec.renewTime;
  const first = await renewed();
  expect(first).toBeDefined();
  await until("the lease is renewed", async () => (await renewed()) !== first);
});

test("a scheduled pod runs, is recorded once, and goes when deleted", async ({ scene }) => {
  const s = await scene();
  const { pod, read, reaches } = await onHost(s, s.pod("web", { initContainers: [{ name: "init", image: "init" }] }));
  const running = await reaches("Running");
  expect(isReady(running)).toBe(true);
  expect(running.status?.initContainerStatuses?.[0]?.state?.terminated?.exitCode).toBe(0);
  await s.host.delete(pod);
  await until("the pod is gone", async () => !(await read()));
  expect(s.node.started.map(({ metadata }) => metadata.uid)).toEqual([pod.metadata.uid]);
});

test("a pod can fail at once", async ({ scene }) => {
  const s = await scene();
  const { reaches } = await onHost(s, s.pod("job", { restartPolicy: "Never" }, { fate: "exits-3" }));
  expect((await reaches("Failed")).status?.containerStatuses?.[0]?.state?.terminated?.exitCode).toBe(3);
});

test("a pod waits, runs and lingers as its fate changes", async ({ scene }) => {
  const s = await scene();
  const { pod, read, reaches } = await onHost(s, s.pod("web", {}, { fate: "never-starts" }));
  await until("the node has seen it", async () => (await read())?.status?.containerStatuses?.[0]?.state?.waiting);
  expect(s.node.started).toEqual([]);
  await s.setFate(pod, "never-stops");
  await reaches("Running");
  await s.host.delete(pod);
  await stays("the pod lingers", read, 1000);
  await s.setFate(pod, "runs");
  await until("the pod is gone", async () => !(await read()));
});

test("a pod waits for the ConfigMaps and Secrets that it requires", async ({ scene }) => {
  const s = await scene();
  const envFrom = [{ configMapRef: { name: "settings" } }, { secretRef: { name: "extra", optional: true } }];
  const volumes = [{ name: "key", secret: { secretName: "key" } }];
  const { read, reaches } = await onHost(
    s,
    s.pod("web", {
      volumes,
      containers: [{ name: "app", image: "app", envFrom, volumeMounts: [{ name: "key", mountPath: "/key" }] }],
    }),
  );
  for (const [kind, name] of [
    [SECRET, "key"],
    [CONFIG_MAP, "settings"],
  ] as const) {
    const message = async () => (await read())?.status?.containerStatuses?.[0]?.state?.waiting?.message;
    await until(`it waits for ${name}`, async () => (await message()) === `${kind.kind} "${name}" not found`);
    await s.host.create({ ...kind, metadata: { namespace: s.namespace, name } });
  }
  expect(isReady(await reaches("Running"))).toBe(true);
});

test("readiness follows a pod's gates", async ({ scene }) => {
  const s = await scene();
  const { pod, read, reaches } = await onHost(
    s,
    s.pod("web", { readinessGates: [{ conditionType: "example.test/warm" }] }),
  );
  expect(isReady(await reaches("Running"))).toBe(false);
  const status = { conditions: [{ type: "example.test/warm", status: "True" }] };
  await s.host.patch(pod, { status }, { type: "strategic", subresource: "status" });
  await until("the pod is Ready", () => read().then((now) => now && isReady(now)));
});

test("a node outlasts a restart of its API server", async ({ scene, ownCluster }) => {
  const host = await ownCluster();
  const s = await scene({ clusters: { host } });
  await host.apiServer.stop();
  await expect(s.host.get(NODE, { name: s.node.name })).rejects.toThrow();
  await host.apiServer.start();
  const { reaches } = await onHost(s, s.pod("web", { nodeName: s.node.name }));
  expect(isReady(await reaches("Running"))).toBe(true);
});
