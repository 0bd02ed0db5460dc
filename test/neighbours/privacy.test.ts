// A host is told only of what its link covers, and a function writes there only what it made for that tenant.
import { connect } from "nats";
import { CONFIG_MAP, type KubeObject, NAMESPACE } from "../../shared/k8s/mod.ts";
import { hostNamespace } from "../../shared/policy/mod.ts";
import { isHeldUp, starts } from "../rules/pod-checks.ts";
import { stays, test, until } from "../support/mod.ts";

/** Copies the tenant's LimitRanges to ConfigMaps on the host, and says what it can read of all the others. */
const CARELESS = `export default {
  on: [{ side: "tenant", apiVersion: "v1", kind: "LimitRange" }],
  writes: "host",
  async handle({ data }, { tenant, target, log }) {
    const listed = await tenant.list(data, { from: "live" });
    const namespaces = await tenant.list({ apiVersion: "v1", kind: "Namespace" }, { from: "live" });
    const pods = await tenant.list({ apiVersion: "v1", kind: "Pod" }, { from: "live" });
    log.info("it reads " + JSON.stringify([listed, namespaces, pods]));
    const { namespace, name } = data.metadata;
    await target.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { namespace, name }, data: data.metadata.labels });
  },
};`;

const limitRange = (namespace: string, name: string, round = "1") =>
  ({ apiVersion: "v1", kind: "LimitRange", metadata: { namespace, name, labels: { round } } }) as KubeObject;

test("nothing from outside pods.namespaces reaches the host, and nothing of the host's is overwritten", async ({
  scene: open,
  workspace,
  expect,
}) => {
  const scene = await open();
  const { tenant, host, id } = scene;
  const functions = [{ module: workspace.write("careless/mod.ts", CARELESS) }];
  scene.writeConfig({ link: { pods: { namespaces: `lent=${id}` } }, config: { functions } });
  const lend = (name: string, lent: string | null) =>
    tenant.patch({ ...NAMESPACE, metadata: { name } }, { metadata: { labels: { lent } } });
  const [payroll] = await Promise.all([
    scene.addNamespace({ suffix: "payroll" }),
    lend(scene.namespace, id),
    scene.granted(),
  ]);
  const connection = await connect({ servers: scene.nats.url });
  let sentToHost = "";
  connection.subscribe(`podferry.state.${tenant.name}_${host.name}_tenant.>`, {
    callback(_, message) {
      sentToHost += message.string();
    },
  });
  const podferry = scene.up();
  await scene.launch("first");

  const kept = await scene.submit("kept", { nodeName: scene.node.name }, { namespace: payroll });
  const dropped = await scene.submit("dropped", { nodeName: scene.node.name }, { namespace: payroll });
  await tenant.create(limitRange(payroll, "private"));
  await isHeldUp(scene, kept, "NotForwarded", /pods\.namespaces/);
  await tenant.delete(dropped);
  await until("a pod that stayed home can be deleted", async () => !(await scene.tenantPod(dropped)));

  const onHost = hostNamespace(tenant.name, scene.namespace);
  const copy = (name: string) => host.get(CONFIG_MAP, { namespace: onHost, name });
  const hostsOwn = await host.create({ ...CONFIG_MAP, metadata: { namespace: onHost, name: "taken" } });
  await Promise.all(["taken", "free"].map((name) => tenant.create(limitRange(scene.namespace, name))));
  await podferry.says(`has a ConfigMap ${scene.namespace}/taken that podferry did not make for ${tenant.name}`);
  await until("its own is made", () => copy("free"));
  await tenant.apply(limitRange(scene.namespace, "free", "2"));
  await until("its own is changed", async () => (await copy("free"))?.data?.round === "2");
  expect(await copy("taken")).toEqual(hostsOwn);
  const read = podferry
    .output()
    .match(/it reads .*/g)
    ?.join();
  for (const told of [sentToHost, read]) {
    expect(told).toContain(`${scene.namespace}`);
    expect(told).not.toContain(payroll);
  }

  await lend(payroll, id);
  await starts(scene, kept);
  await lend(payroll, null);
  await stays("a pod that runs stays when its namespace leaves", () => scene.hostPodOf(kept), 1000);
  await tenant.delete(kept);
  await until("and can still be deleted", async () => !(await scene.tenantPod(kept)));
  await connection.close();
});
