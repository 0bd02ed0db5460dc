import { freePort } from "../../infra/programs/mod.ts";
import { CONFIG_MAP, NODE } from "../../shared/k8s/mod.ts";
import { REASON } from "../../shared/protocol/mod.ts";
import { countingProxy } from "../fleet/counting-proxy.ts";
import { becomes } from "../rules/pod-checks.ts";
import { stays, test, until } from "../support/mod.ts";
import { copyOf, define, kindOf, objectOf } from "./kinds.ts";

test("a function costs the links that it leaves out no watch and no right", async ({
  scene,
  expect,
  onTestFinished,
}) => {
  const s = await scene();
  const { tenant, host, spare } = s;
  const widget = kindOf(s, "Widget");
  await define(s, [tenant, host, spare], widget);
  const proxy = await countingProxy(s, spare);
  onTestFinished(proxy.close);
  const source = `import { defineSync } from "podferry";
    export default defineSync({ kind: ${JSON.stringify(widget)}, from: "tenant" });`;
  const functions = [{ module: s.workspace.write("widgets.ts", source), links: [`${tenant.name}:*`] }];
  const links = [s.link(), s.link({ tenant: spare.name, nodes: { taints: [] } })];
  s.writeConfig({ config: { links, functions }, permissions: [] });
  const clusters = {
    [tenant.name]: { kubeconfig: tenant.kubeconfig },
    [host.name]: { kubeconfig: host.kubeconfig },
    [spare.name]: { kubeconfig: proxy.kubeconfig },
  };
  const counted = s.writeConfig({ config: { clusters, links, functions }, permissions: [] }, "counted.yaml");
  await s.granted();
  s.up("--config", counted);

  const [listed, leftOut] = await Promise.all([tenant, spare].map(({ name }) => s.cli("rbac", "--cluster", name)));
  expect(listed?.stdout).toMatch(/customresourcedefinitions.*widgets/s);
  expect(leftOut?.stdout).toContain("ClusterRole");
  expect(leftOut?.stdout).not.toMatch(/customresourcedefinitions|widgets/);
  await copyOf(s, await tenant.create(objectOf(s, widget, "first")));
  await until("the other link runs", () => spare.get(NODE, { name: s.node.name }));
  expect(proxy.requests.filter(({ url }) => /customresourcedefinitions|widgets/.test(url))).toEqual([]);
});

test("a pod that waits for a ConfigMap is woken by its copy, and does not poll meanwhile", async ({
  scene,
  expect,
}) => {
  const s = await scene();
  const address = `127.0.0.1:${await freePort()}`;
  s.up("--listen", address);
  const waits = async (): Promise<number> => {
    const metrics = await (await fetch(`http://${address}/metrics`)).text();
    return Number(/^podferry_calls_total\{function="pod-forward".*result="waiting"\} (\d+)/m.exec(metrics)?.[1] ?? 0);
  };
  await until("podferry runs", () => s.mirror());
  const submitted = performance.now();
  const envFrom = [{ configMapRef: { name: "settings" } }];
  const pod = await s.submit("app", { containers: [{ name: "app", image: "example.test/app:1", envFrom }] });
  await becomes(s, pod, "waits", ({ status }) => status?.reason === REASON.missingReference);

  // Only the events of its own first moments call it. A back-off from 20 ms would add six calls in this time.
  const before = await waits();
  expect(before).toBeGreaterThan(0);
  await stays("it does not poll", async () => (await waits()) <= Math.min(before + 2, 6), 1300);
  await s.tenant.create({ ...CONFIG_MAP, metadata: { namespace: s.namespace, name: "settings" } });
  await until("it is on the host", () => s.hostPodOf(pod));
  expect(performance.now() - submitted, "a waiting key is also called every 5 s").toBeLessThan(5000);
});
