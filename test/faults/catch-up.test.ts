import { expect } from "vitest";
import { Publisher } from "../../shared/bridge/publisher.ts";
import { Bus, StateStream } from "../../shared/bus/mod.ts";
import { CONFIG_MAP, isReady, POD } from "../../shared/k8s/mod.ts";
import { hostNamespace } from "../../shared/policy/mod.ts";
import { clusterLane, subjectOf } from "../../shared/protocol/mod.ts";
import { SILENT } from "../simulation/silent.ts";
import { startNats, stays, test, until } from "../support/mod.ts";
import { samplePod } from "../support/samples.ts";
import { Rig } from "./rig.ts";

test("after a restart, a new pod does not start with a ConfigMap that changed meanwhile", async ({ scene: open }) => {
  const { scene, replicas, proxies } = await Rig.open(await open(), { replicas: 1 });
  const { tenant, host, namespace } = scene;
  const spec = { volumes: [{ name: "settings", configMap: { name: "settings" } }] };
  const settings = await tenant.create({ ...CONFIG_MAP, metadata: { namespace, name: "settings" }, data: { a: "1" } });
  await scene.launch("old", spec);
  await replicas[0]?.stop();

  await tenant.patch(settings, { data: { a: "2" } });
  const pod = await scene.submit("new", { ...spec, nodeName: scene.node.name });
  const failure = { code: 500, reason: "InternalError" };
  proxies.tenant.interfere = ({ path }) => (path === "/api/v1/configmaps" ? failure : undefined);
  await scene.up().says("cannot watch ConfigMap");
  await stays("the pod waits for the list of ConfigMaps", async () => !(await scene.hostPodOf(pod)), 4000);

  proxies.tenant.interfere = undefined;
  await until("it has a host pod", () => scene.hostPodOf(pod), 60_000);
  const copy = await host.get(CONFIG_MAP, { namespace: hostNamespace(tenant.name, namespace), name: "settings" });
  expect(copy?.data).toEqual({ a: "2" });
  await until("it runs", async () => isReady((await scene.tenantPod(pod)) ?? pod));
});

test("a list of Secrets that keeps failing does not stop pods that need none", async ({ scene: open }) => {
  const { scene, replicas, proxies } = await Rig.open(await open(), { replicas: 1 });
  await replicas[0]?.stop();
  const failure = { code: 500, reason: "InternalError" };
  proxies.tenant.interfere = ({ path }) => (path === "/api/v1/secrets" ? failure : undefined);
  const pod = await scene.submit("new", { nodeName: scene.node.name });
  // The test above needs the default, which is longer than it waits.
  const env = { PODFERRY_TEST_TIMERS: JSON.stringify({ listPatienceMs: 2000 }) };
  await scene.workspace.podferry(["up", "--config", scene.config], env).says("the host's side is running", 60_000);
  await until("it runs", async () => isReady((await scene.tenantPod(pod)) ?? pod));
});

test("a list is not called complete in a stream that has lost part of it", async ({ workspace, onTestFinished }) => {
  const nats = await startNats(workspace, "nats");
  const bus = await Bus.connect({ urls: [nats.url] }, SILENT);
  const lane = clusterLane("dev");
  const life = new AbortController();
  const object = samplePod();
  onTestFinished(() => {
    life.abort();
    return bus.close();
  });
  const stream = new StateStream(bus, lane);
  const subject = subjectOf(lane, POD, object.metadata);
  const publisher = new Publisher(bus, lane, { signal: life.signal, isLive: () => true });
  publisher.put(subject, { object, json: JSON.stringify(object) }, false);
  await publisher.open(false);
  await until("the pod is published", () => stream.read(subject));

  await nats.restart();
  await until("the stream is remade", async () => !(await publisher.check()));
  await publisher.complete(POD, new Set([object.metadata.uid]), "silent");
  expect([await stream.read(subject), await stream.isListed(POD)]).toEqual([undefined, false]);
});
