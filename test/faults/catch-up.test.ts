import { expect } from "vitest";
import { CONFIG_MAP, hostNamespace, isReady } from "../../shared/model/mod.ts";
import { stays, test, until } from "../support/mod.ts";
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
