// Whatever a tenant can store in its own API server costs only that object. `$SEED` tries other values.
import fc from "fast-check";
import { NODE, POD, type Pod } from "../../shared/k8s/mod.ts";
import { test, until } from "../support/mod.ts";
import { HOSTILE_DEPTH, HOSTILE_NAMES, HOSTILE_PODS, HOSTILE_RECORDS } from "./hostile-fields.ts";

const SEED = Number(process.env.SEED ?? 1);
const ROLE = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "Role" };
const REVISION = { apiVersion: "apps/v1", kind: "ControllerRevision" };

const draw = <T>(values: fc.Arbitrary<T>, salt = 0): T =>
  fc.sample(fc.noBias(values), { seed: SEED * 1000 + salt, numRuns: 1 })[0];

const subscriber = (namespace: string) => `export default {
  on: [{ side: "tenant", ...${JSON.stringify(ROLE)} }, { side: "tenant", ...${JSON.stringify(REVISION)} }],
  writes: "host",
  async handle({ data }, { tenant, log }) {
    if (data.metadata.namespace !== "${namespace}") return;
    const { state } = await tenant.get(data, data.metadata);
    log.info("the " + data.kind + " with " + data.metadata.name.length + " letters is " + state);
  },
};`;

test("hostile names, sizes and depths hold up no other pod, and each pod runs or says why not", async ({
  scene: open,
  workspace,
  expect,
}) => {
  const scene = await open();
  const { tenant, host, namespace } = scene;
  const functions = [{ module: workspace.write("subscriber/mod.ts", subscriber(namespace)) }];
  scene.writeConfig({ link: { pods: { patchAnnotation: true } }, config: { functions } });
  await scene.granted();
  const podferry = scene.up();
  await scene.launch("before");

  const pods = new Map<string, Pod>();
  for (const [index, [field, values]] of HOSTILE_PODS.entries()) {
    const { name = `hostile-${index}`, spec, ...metadata } = draw(values, index);
    pods.set(field, await scene.submit(name, { nodeName: scene.node.name, ...spec }, metadata));
  }
  const names = draw(HOSTILE_NAMES);
  for (const name of names) await tenant.create({ ...ROLE, metadata: { namespace, name } });
  const deep = `{"metadata":{"name":"deep"},"revision":1,"data":${draw(HOSTILE_DEPTH)}}`;
  await tenant.request("POST", `/apis/apps/v1/namespaces/${namespace}/controllerrevisions`, {
    body: deep,
    discard: true,
  });
  const annotations = { "podferry.dev/written": draw(HOSTILE_RECORDS) };
  await tenant.patch({ ...NODE, metadata: { name: scene.node.name } }, { metadata: { annotations } });

  await scene.launch("meanwhile");
  for (const [field, pod] of pods) {
    const { status } = await until(`the pod with ${field} runs or says why not`, async () => {
      const now = await scene.tenantPod(pod);
      return (now?.status?.startTime || now?.status?.reason) && now;
    });
    expect(status?.message?.length ?? 0, field).toBeLessThan(4096);
  }
  for (const name of names) await podferry.says(`the Role with ${name.length} letters is present`);
  await podferry.says(/"object":"deep","msg":"only its metadata is passed on: it is nested more than 500 levels/);
  await podferry.says("the ControllerRevision with 4 letters is present");
  await until("the mirror's record is mended", async () =>
    (await scene.mirror())?.metadata.annotations?.["podferry.dev/written"]?.includes("podferry.dev/host"),
  );

  for (const pod of pods.values()) await tenant.delete(pod, { gracePeriodSeconds: 0 });
  await scene.launch("after");
  const labelSelector = `podferry.dev/tenant=${tenant.name}`;
  await until(
    "no orphan is left",
    async () => (await host.list(POD, { labelSelector, metadataOnly: true })).length === 3,
  );
  const output = podferry.output();
  expect(output).not.toMatch(/lost the connection|it is skipped|call stack|is too long for NATS|"level":"error"/);
  expect(output.match(/is now the bridge/g)).toHaveLength(2);
});
