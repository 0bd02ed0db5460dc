import { CONFIG_MAP, type KubeObject, LABEL, NODE, SECRET } from "podferry";
import { COPY_RECEIPT, type CopyReceipt, REFERENCE } from "podferry/policy";
import { createHarness, type Harness } from "podferry/testing";
import { expect, test } from "vitest";
import { openGrant, syncLabels } from "../../shared/policy/mod.ts";
import type { ConfigUse, Reference } from "../../shared/protocol/mod.ts";
import { WIDGET } from "../../test/support/pipeline.ts";
import { sampleHostPod, sampleLink, samplePod } from "../../test/support/samples.ts";
import configCopy from "./mod.ts";

const named = (name: string) => ({ namespace: "shop", name });
const login = { ...SECRET, metadata: named("login"), type: "Opaque", data: { key: "b25l" } };
const usingLogin = { containers: [{ name: "app", envFrom: [{ secretRef: { name: "login" } }] }] };
const mirror = (name: string) => ({ ...NODE, metadata: { name, labels: { [LABEL.host]: "east" } } });

/** The host lends `n1`, and keeps `vault`. */
function setUp({ tenant = [login] as KubeObject[], host = [] as KubeObject[], patchAnnotation = false } = {}): Harness {
  const nodes = [
    { ...NODE, metadata: { name: "n1", labels: { lent: "yes" } } },
    { ...NODE, metadata: { name: "vault" } },
  ];
  const link = sampleLink({
    nodes: { selector: [{ key: "lent", operator: "Exists", values: [] }] },
    pods: { patchAnnotation },
  });
  let seconds = 0;
  return createHarness(configCopy, {
    now: () => new Date(++seconds * 1000),
    link,
    tenant: [mirror("n1"), mirror("vault"), ...tenant],
    host: [...nodes, ...host],
  });
}

function reference(uses: ConfigUse[], fields: Partial<Reference> = {}): Reference {
  const metadata = named("secret.login");
  return { ...REFERENCE, metadata, version: "1", nodes: ["n1"], uses: { unpatched: uses, patched: uses }, ...fields };
}

async function secretsOn({ host }: Harness): Promise<object> {
  const secrets = await host.list(SECRET, { namespace: "shop" });
  return Object.fromEntries(secrets.map(({ metadata, data }) => [metadata.name, data?.key ?? "empty"]));
}

const running = { phase: "Running" };
const forged = samplePod({ spec: { ...usingLogin, nodeName: "vault" }, status: running });
const rightful = samplePod({ metadata: { name: "rightful" }, spec: usingLogin });
const bystander = samplePod({ metadata: { name: "bystander" } });
const oldTenant = { nodes: undefined, uses: undefined };

test.each<[string, Partial<Reference>, KubeObject[], KubeObject[], boolean]>([
  ["a lent node", { nodes: ["vault", "n1"] }, [], [], true],
  ["a node that is not lent", { nodes: ["vault"] }, [forged, bystander], [], false],
  ["a node that cannot exist", { nodes: ["x".repeat(5000)] }, [], [], false],
  ["a lent node that a full list leaves out", { nodes: ["a", "b", "c", "d"] }, [rightful], [], true],
  ["a pod that only claims to run", { nodes: ["vault"], runsOnCordoned: true }, [forged], [], false],
  ["a pod that runs on", { nodes: ["vault"], runsOnCordoned: true }, [forged], [sampleHostPod()], true],
  ["an older tenant's pod on a lent node", oldTenant, [forged, rightful], [], true],
  ["an older tenant's pod on a forged mirror", oldTenant, [forged, bystander], [], false],
])("%s", async (_what, fields, pods, host, isCopied) => {
  const harness = setUp({ tenant: [login, ...pods], host });
  const { writes, emitted, calls } = await harness.change("tenant", reference(["required"], fields));
  expect([writes.length, emitted.length]).toEqual(isCopied ? [1, 1] : [0, 0]);
  if (!isCopied) expect(calls[0]?.outcome).toBeDefined();
});

test.each([true, false])("the host's patchAnnotation (%s) decides which names count", async (patchAnnotation) => {
  const added = setUp({ patchAnnotation });
  const removed = setUp({ patchAnnotation });
  await added.change("tenant", reference([], { uses: { unpatched: [], patched: ["required"] } }));
  await removed.change("tenant", reference([], { uses: { unpatched: ["required"], patched: [] } }));
  const copied = { login: "b25l" };
  expect([await secretsOn(added), await secretsOn(removed)]).toEqual(patchAnnotation ? [copied, {}] : [{}, copied]);
});

test.each<[ConfigUse[], object, object, object]>([
  [["reserved"], { login: "empty" }, { login: "b25l" }, { login: "empty" }],
  [["keyed"], {}, { login: "b25l" }, { login: "empty" }],
  [["required"], {}, { login: "b25l" }, { login: "b25l" }],
  [["required", "aliased"], {}, { login: "b25l", "podferry-env.login": "b25l" }, { login: "b25l" }],
])("a Secret that is %j, before it exists, while it does, and after", async (uses, before, during, after) => {
  const harness = setUp();
  for (const [version, expected] of [
    [undefined, before],
    ["1", during],
    [undefined, after],
  ] as const) {
    await harness.change("tenant", reference(uses, { version }));
    expect(await secretsOn(harness)).toEqual(expected);
  }
  await harness.delete("tenant", reference(uses));
  expect(await secretsOn(harness)).toEqual({});
});

test("an older tenant's optional Secret is reserved too", async () => {
  const harness = setUp({ tenant: [samplePod({ spec: { imagePullSecrets: [{ name: "login" }] } })] });
  await harness.change("tenant", reference([], { ...oldTenant, version: undefined }));
  expect(await secretsOn(harness)).toEqual({ login: "empty" });
});

test("nothing is taken away on the word of a bridge that has not listed all pods", async () => {
  const harness = setUp();
  await harness.change("tenant", reference(["required", "aliased"]));
  for (const uses of [[], ["reserved"]] as ConfigUse[][]) {
    expect((await harness.change("tenant", reference(uses, { partial: true }))).writes).toEqual([]);
  }
});

test("a second look leaves the receipt as it is, or that would wake the function for ever", async () => {
  const harness = setUp();
  const [receipt] = (await harness.change("tenant", reference(["required"]))).emitted;
  expect(receipt).toMatchObject({ ...COPY_RECEIPT, version: "1", asOf: expect.any(String) });
  expect(await harness.change("tenant", reference(["required"]))).toMatchObject({ writes: [], emitted: [receipt] });
});

test("a mesh's certificate is renamed, and stays under its own name while a host pod mounts that", async () => {
  const name = "istio-ca-root-cert";
  const former = { ...CONFIG_MAP, metadata: { ...named(name), labels: { [LABEL.copy]: "true" } }, data: { ca: "old" } };
  const hostPod = sampleHostPod({ spec: { volumes: [{ name: "ca", configMap: { name } }] } });
  const harness = setUp({
    tenant: [{ ...former, metadata: named(name), data: { ca: "new" } } as KubeObject],
    host: [former, hostPod],
  });
  const look = async () => {
    await harness.change("tenant", reference(["required"], { metadata: named(`configmap.${name}`) }));
    const copies = await harness.host.list(CONFIG_MAP, { namespace: "shop" });
    return Object.fromEntries(copies.map(({ metadata, data }) => [metadata.name, data?.ca]));
  };
  expect(await look()).toEqual({ [name]: "new", [`podferry-${name}`]: "new" });
  await harness.delete("host", hostPod);
  expect(await look()).toEqual({ [`podferry-${name}`]: "new" });
});

test("last contents are marked, so that no new pod gets them, and an empty copy is not", async () => {
  const harness = setUp();
  const receiptFor = async (uses: ConfigUse[], version?: string) =>
    (await harness.change("tenant", reference(uses, { version }))).emitted[0] as CopyReceipt;
  await receiptFor(["reserved"]);
  expect((await receiptFor(["required", "reserved"])).hasLastContents).toBeUndefined();
  await receiptFor(["required"], "1");
  expect((await receiptFor(["required"])).hasLastContents).toBe(true);
});

test("a copy gets no new value once its only pod's node is taken back", async () => {
  const harness = setUp();
  await harness.change("tenant", reference(["required"]));
  await harness.change("host", { ...NODE, metadata: { name: "n1" } });
  await harness.change("tenant", { ...login, data: { key: "dHdv" } } as KubeObject);
  await harness.change("tenant", reference(["required"], { version: "2" }));
  expect(await secretsOn(harness)).toEqual({ login: "b25l" });
});

test("a copy stays while a host pod names it by a patch that has since been edited", async () => {
  const hostPod = sampleHostPod({ spec: usingLogin });
  const harness = setUp({ host: [hostPod], patchAnnotation: true });
  await harness.change("tenant", reference(["required"]));
  await harness.delete("tenant", reference(["required"]));
  expect(await secretsOn(harness)).toEqual({ login: "b25l" });
  await harness.delete("host", hostPod);
  await harness.delete("tenant", reference(["required"]));
  expect(await secretsOn(harness)).toEqual({});
});

const loginName = { namespace: "shop", name: "login" };
const loginSecret = (key, labels = {}) => ({
  ...SECRET,
  metadata: { ...loginName, uid: "u1", labels },
  type: "Opaque",
  data: { key },
});
const needsLogin = samplePod({ spec: { containers: [{ name: "app", envFrom: [{ secretRef: { name: "login" } }] }] } });
const lentNode = { ...NODE, metadata: { name: "n1" } };

test.each([
  ["still runs, it is left alone", { syncedKinds: [{ kind: SECRET, holdsPods: false }] }, "b2xk"],
  ["has left the link, it is taken back", {}, "bmV3"],
])("where the sync that made a copy %s", async (_what, link, key) => {
  const host = [lentNode, loginSecret("b2xk", syncLabels(loginSecret(""), "login", "dev"))];
  const harness = createHarness(configCopy, { link, host, tenant: [loginSecret("bmV3")] });
  expect((await harness.change("tenant", needsLogin)).emitted).toHaveLength(1);
  expect((await harness.host.get(SECRET, loginName)).data).toEqual({ key });
});

test.each(["east", "west"])(
  "a pod uses the host's granted Secret, while the tenant has the one that %s returned",
  async (from) => {
    const grant = openGrant(SECRET, loginName, { ...WIDGET, metadata: loginName });
    grant.metadata.labels[LABEL.sourceUid] = "u1";
    const returned = loginSecret("eA==", { ...syncLabels(loginSecret(""), "login", from), [LABEL.returned]: "true" });
    const granted = createHarness(configCopy, { host: [lentNode, loginSecret("eQ=="), grant], tenant: [returned] });
    expect(await granted.change("tenant", needsLogin)).toMatchObject({
      writes: [],
      emitted: [{ version: expect.any(String) }],
    });
    const forged = createHarness(configCopy, { host: [lentNode, loginSecret("eQ==")], tenant: [returned] });
    await expect(forged.change("tenant", needsLogin)).rejects.toThrow("podferry did not make");
  },
);
