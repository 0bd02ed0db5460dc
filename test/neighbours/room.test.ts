// No link takes the memory that the others need, and a full state stream drains.
import { connect } from "nats";
import { POD, type Pod, SECRET } from "../../shared/k8s/mod.ts";
import { hostNamespace } from "../../shared/policy/mod.ts";
import { isHeldUp, starts } from "../rules/pod-checks.ts";
import { type Nats, type Scene, startNats, stays, test, until } from "../support/mod.ts";

const MIB = 2 ** 20;
const BULK = { annotations: { bulk: "x".repeat(200_000) } };

async function stateStreamsOf(nats: Nats) {
  const connection = await connect({ servers: nats.url });
  const streams = await (await connection.jetstreamManager()).streams.list().next();
  await connection.close();
  return streams.filter(({ config }) => config.name.startsWith("podferry_state_"));
}

const hostPodsOf = (scene: Scene): Promise<Pod[]> =>
  scene.host.list(POD, { labelSelector: `podferry.dev/tenant=${scene.tenant.name}`, metadataOnly: true });

test("one tenant's live and deleted pods leave room for another, on a small server", async ({
  scene: open,
  workspace,
  expect,
}) => {
  const scene = await open();
  const { tenant, spare } = scene;
  const nats = await startNats(workspace, "small", { settings: ["jetstream { max_mem: 6MB }"] });
  const links = [scene.link(), scene.link({ tenant: spare.name })];
  scene.writeConfig({ config: { nats: { url: nats.url }, links, history: { maxBytes: "1Mi" } } });
  await Promise.all([scene.addNamespace({ on: spare }), scene.granted()]);
  const podferry = scene.up();
  await scene.launch("first");

  for (let index = 0; index < 32; index++) {
    const pod = await scene.submit(`bulk-${index}`, { schedulerName: "nobody" }, BULK);
    if (index % 2) await tenant.delete(pod);
  }
  await podferry.says(/"object":"bulk-\d+","msg":"its state stream has no room for it/);
  const limits = (await stateStreamsOf(nats)).map(({ config }) => config.max_bytes);
  expect(Math.min(...limits)).toBeGreaterThan(0);
  expect(Math.max(...limits)).toBeLessThanOrEqual(2 * MIB);

  const neighbour = await spare.create(scene.pod("neighbour"));
  await until("the neighbour's pod runs", async () => (await spare.get(POD, neighbour.metadata))?.status?.podIP);
  await scene.launch("second");
  expect(podferry.output()).not.toMatch(/insufficient resources|cannot elect/);
});

test("a full stream holds up only what does not fit, and leaves no orphan", async ({ scene: open, expect }) => {
  const scene = await open();
  // Other tests' namespaces would take some of the room.
  const link = { pods: { namespaces: `kubernetes.io/metadata.name=${scene.namespace}` } };
  scene.writeConfig({ link, config: { nats: { url: scene.nats.url, stateMaxBytes: "1Mi" } } });
  scene.up();
  const early = await Promise.all([0, 1, 2].map((index) => scene.launch(`early-${index}`, {}, BULK)));
  const late = await scene.submit("late", { nodeName: scene.node.name }, BULK);
  await isHeldUp(scene, late, "TooLarge", /has no room for it/);
  await scene.launch("small");

  await Promise.all(early.map((pod) => scene.tenant.delete(pod, { gracePeriodSeconds: 0 })));
  await starts(scene, late);
  await until("the early host pods go", async () => (await hostPodsOf(scene)).length === 2);
  expect((await hostPodsOf(scene)).map(({ metadata }) => metadata.name)).toEqual(["late", "small"]);
});

test("a stream that an earlier release made with no limit gets one, and keeps what it holds", async ({
  scene: open,
  expect,
}) => {
  const scene = await open();
  const first = scene.up();
  await scene.launch("first");
  await first.stop();
  const connection = await connect({ servers: scene.nats.url });
  const { streams } = await connection.jetstreamManager();
  const before = await stateStreamsOf(scene.nats);
  for (const { config } of before) await streams.update(config.name, { max_bytes: -1 });
  await connection.close();

  scene.up();
  const after = await until("each has a limit", async () => {
    const now = await stateStreamsOf(scene.nats);
    return now.every(({ config }) => config.max_bytes > 0) && now;
  });
  expect(after.map(({ created }) => created)).toEqual(before.map(({ created }) => created));
  await scene.launch("second");
});

test("an object that has no room is unknown, and never taken for deleted", async ({ scene: open, expect }) => {
  const scene = await open();
  const { tenant, host, namespace } = scene;
  scene.writeConfig({ config: { nats: { url: scene.nats.url, stateMaxBytes: "1Mi" } } });
  const first = scene.up();
  const containers = [
    { name: "app", image: "example.test/app:1", envFrom: [{ secretRef: { name: "login", optional: true } }] },
  ];
  await scene.launch("app", { containers });
  const name = { namespace: hostNamespace(tenant.name, namespace), name: "login" };
  const before = await host.get(SECRET, name);
  expect(before).toBeDefined();
  await first.stop();

  // The needs of a waiting pod go first, and these are more than the stream takes.
  const envFrom = Array.from({ length: 1500 }, (_, index) => ({ configMapRef: { name: `${index}`.padEnd(200, "a") } }));
  const greedy = await scene.submit("greedy", {
    nodeName: scene.node.name,
    containers: [{ ...containers[0], envFrom }],
  });
  await scene.nats.restart();
  const second = scene.up();
  await second.says(/"object":"secret.login","msg":"its state stream has no room/);
  await second.says("host's side is running");
  await stays(
    "the copy stays",
    async () => (await host.get(SECRET, name))?.metadata.uid === before?.metadata.uid,
    4000,
  );
  await scene.launch("meanwhile");
  await tenant.delete(greedy, { gracePeriodSeconds: 0 });
  await scene.launch("later", { containers });
  expect((await host.get(SECRET, name))?.metadata.uid).toBe(before?.metadata.uid);
});

test("a stream that is completely full and has lost its epoch is made anew", async ({ scene: open }) => {
  const scene = await open();
  scene.writeConfig({ config: { nats: { url: scene.nats.url, stateMaxBytes: "1Mi" } } });
  const first = scene.up();
  await scene.launch("first");
  await first.stop();
  const lane = `${scene.tenant.name}_${scene.host.name}_host`;
  const connection = await connect({ servers: scene.nats.url });
  const { streams } = await connection.jetstreamManager();
  await streams.purge(`podferry_state_${lane}`);
  const fill = (index: number, size: number) =>
    connection.jetstream().publish(`podferry.state.${lane}._${index}`, new Uint8Array(size));
  let index = 0;
  for (const size of [100_000, 5000, 300, 50]) {
    let isStored: boolean;
    do {
      isStored = Boolean(await fill(index, size).catch(() => false));
      index++;
    } while (isStored && index < 100);
  }
  await connection.close();

  await scene.up().says("too full to be marked");
  await scene.launch("second");
});
