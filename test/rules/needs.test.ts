// The five needs that podferry exists for, each through its example.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { conditionOf, NODE, POD, type Pod } from "../../shared/k8s/mod.ts";
import { isReady, ROOT, type Scene, type SceneCluster, test, until } from "../support/mod.ts";
import { becomes, starts } from "./pod-checks.ts";

async function kubectl(scene: Scene, cluster: SceneCluster, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await scene.kubectl(cluster, ...args);
  if (code !== 0) throw new Error(stderr);
  return stdout;
}

/** Applies an example, with the scene's pool and nodes in place of the lab's. */
async function apply(scene: Scene, file: string, cluster = scene.tenant): Promise<void> {
  const text = readFileSync(join(ROOT, "examples/needs", file), "utf8")
    .replaceAll("{ pool: dedicated }", JSON.stringify(scene.pool))
    .replaceAll("host-dedicated-", `${scene.id}-node-`);
  await kubectl(scene, cluster, "apply", "--validate=false", "--filename", scene.workspace.write(file, text));
}

function readyPods({ tenant, namespace }: Scene, count: number): Promise<Pod[]> {
  const probe = async () => {
    const pods = (await tenant.list(POD, { namespace })).filter(isReady);
    return pods.length === count && pods;
  };
  return until(`${count} pods are Ready`, probe, 60_000);
}

test("mirrors have the real nodes' names, IDs and free capacity", async ({ scene: open }) => {
  const scene = await open({ nodes: 2 });
  scene.up();
  await scene.addNamespace({ on: scene.host });
  await apply(scene, "free-capacity.host.yaml", scene.host);
  for (const { name } of scene.nodes) {
    await until(`${name} offers 3 CPUs`, async () => (await scene.mirror(name))?.status?.allocatable?.cpu === "3");
    const [mirror, node] = await Promise.all([scene.mirror(name), scene.host.get(NODE, { name })]);
    expect(mirror?.status).toMatchObject({ nodeInfo: node?.status?.nodeInfo, capacity: { cpu: "8" } });
    expect(mirror?.metadata.annotations?.["podferry.dev/node-uid"]).toBe(node?.metadata.uid);
  }

  await apply(scene, "free-capacity.yaml");
  await becomes(scene, "big", "fits nowhere", (pod) => conditionOf(pod, "PodScheduled")?.reason === "Unschedulable");
  await kubectl(scene, scene.host, "delete", "pod", "neighbour-2");
  expect((await starts(scene, "big")).spec.nodeName).toBe(scene.nodes[1]?.name);
});

test("a DaemonSet runs on a dedicated pool, whose taint the link tolerates", async ({ scene: open }) => {
  const scene = await open({ nodes: 0, link: { pods: { tolerations: ["dedicated={tenant}:NoSchedule"] } } });
  const dedicatedTo = (value: string) => ({ taints: [{ key: "dedicated", value, effect: "NoSchedule" }] });
  const ours = await scene.addNode(dedicatedTo(scene.tenant.name));
  const theirs = await scene.addNode(dedicatedTo("another"));
  scene.up();
  await apply(scene, "dedicated-pool.yaml");

  expect((await readyPods(scene, 1))[0]?.spec.nodeName).toBe(ours.name);
  expect((await scene.mirror(ours))?.spec?.taints).toBeUndefined();
  const shown = await until("the other has a mirror", () => scene.mirror(theirs));
  expect(shown.spec?.taints).toContainEqual(dedicatedTo("another").taints[0]);
  expect([ours.started.length, theirs.started.length]).toEqual([1, 0]);
});

test("a preset nodeName is honoured, even before the node is there", async ({ scene: open }) => {
  const scene = await open();
  scene.up();
  await until("podferry runs", () => scene.mirror());
  await apply(scene, "preset-node.yaml");
  const named = await scene.addNode();
  await starts(scene, "pinned");
  expect(named.started.map(({ metadata }) => metadata.name)).toEqual(["pinned"]);
});

test("a pod is Pending until it runs, and one that finishes at once is reported", async ({ scene: open }) => {
  const scene = await open();
  scene.up();
  await apply(scene, "true-status.yaml");
  const slow = await becomes(scene, "slow", "is with a kubelet", ({ status }) => status?.containerStatuses);
  expect(slow.status).toMatchObject({
    phase: "Pending",
    containerStatuses: [{ state: { waiting: { reason: "ContainerCreating" } } }],
  });
  await kubectl(scene, scene.tenant, "wait", "--for=condition=Complete", "--timeout=60s", "job/instant");
  expect(scene.node.started).toHaveLength(3);

  await scene.tenant.patch(slow, { metadata: { annotations: { "lab.podferry.dev/fate": "runs" } } });
  expect((await starts(scene, slow)).status?.podIP).toBe((await scene.hostPodOf(slow))?.status?.podIP);
});

test("after kill -9, the next process carries on", async ({ scene: open }) => {
  const scene = await open();
  const first = scene.up();
  await apply(scene, "sudden-death.yaml");
  const before = await readyPods(scene, 2);
  await first.stop("SIGKILL");
  await kubectl(scene, scene.tenant, "scale", "deployment", "steady", "--replicas=3");
  scene.up();

  expect(await readyPods(scene, 3)).toEqual(expect.arrayContaining(before));
  expect(scene.node.started).toHaveLength(3);
});
