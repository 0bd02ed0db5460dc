import { expect, test } from "vitest";
import { named, namespaceOf, WIDGET } from "../../../test/support/pipeline.ts";
import { sampleLink, samplePod } from "../../../test/support/samples.ts";
import { EVENT, NODE, POD, parseSelector, SECRET } from "../../k8s/mod.ts";
import { isCopyForPods, isSyncCopy, TIMERS } from "../../policy/mod.ts";
import { ANNOTATION, LABEL, receiptKindOf, SYNC_VERDICT } from "../../protocol/mod.ts";
import { withParts } from "../../routing/mod.ts";
import { MemoryLink } from "../../testing/memory-link.ts";
import { createHarness } from "../../testing/mod.ts";
import { defineSync } from "./define-sync.ts";

const name = { namespace: "shop", name: "w" };
const widget = (spec = {}, metadata = {}) => ({
  ...WIDGET,
  metadata: { ...name, uid: "u1", generation: 1, ...metadata },
  spec,
});
const toHost = (more = {}) => defineSync({ kind: WIDGET, from: "tenant", status: (copy) => copy.status, ...more });
const verbs = ({ writes }) => writes.map(({ verb, object }) => `${verb} ${object.kind}`);

/** A harness in which `source` has its copy. */
async function copied(source = widget({ colour: "red" }), sync = toHost(), options = {}) {
  const harness = createHarness(sync, options);
  await harness.change("tenant", source);
  const copy = () => harness.host.get(WIDGET, name);
  /** As the host's operator. */
  const edit = async (fields, metadata = {}) => {
    const now = await copy();
    return harness.change("host", {
      ...now,
      ...fields,
      metadata: { ...now.metadata, resourceVersion: undefined, ...metadata },
    });
  };
  return { harness, copy, edit, status: async () => (await harness.tenant.get(WIDGET, name)).status };
}

test("a copy has the fields, labels and annotations, but nothing that would mislead or leak", async () => {
  const annotations = {
    note: "a",
    "kubectl.kubernetes.io/last-applied-configuration": "{}",
    "iam.example/role": "admin",
  };
  const metadata = {
    labels: { team: "ml", [LABEL.tenant]: "other" },
    annotations,
    finalizers: ["x"],
    ownerReferences: [],
  };
  const link = { pods: { ...sampleLink().pods, dropMarks: ["iam.example/*"] } };
  const { copy } = await copied({ ...widget({ a: 1 }, metadata), rules: [], status: { phase: "Old" } }, toHost(), {
    link,
  });
  const { metadata: onHost, ...fields } = await copy();
  expect(fields).toEqual({ ...WIDGET, spec: { a: 1 }, rules: [] });
  expect(onHost.labels).toMatchObject({ team: "ml", [LABEL.tenant]: "dev", [LABEL.syncedFrom]: "dev" });
  expect(Object.keys(onHost.annotations)).toEqual(["note", ANNOTATION.written]);
  expect([onHost.finalizers, onHost.ownerReferences]).toEqual([undefined, undefined]);
});

test("a change is one patch, which leaves the operator's own fields and labels", async () => {
  const { harness, copy, edit } = await copied(widget({ colour: "red", trim: "gold" }, { labels: { a: "1" } }));
  const labels = { ...(await copy()).metadata.labels, operator: "x" };
  expect(verbs(await edit({ spec: { colour: "red", trim: "gold", shelf: 2 } }, { labels }))).toEqual([]);
  expect(verbs(await harness.change("tenant", widget({ colour: "blue" }, { generation: 2 })))).toEqual([
    "patch Widget",
  ]);
  expect((await copy()).spec).toEqual({ colour: "blue", shelf: 2 });
  expect((await copy()).metadata.labels).toMatchObject({ operator: "x" });
  expect((await copy()).metadata.labels.a).toBeUndefined();
});

test("each observedGeneration is the source's, and is never reported early", async () => {
  const { harness, edit, status } = await copied();
  const observe = (observedGeneration, generation) =>
    edit({ status: { observedGeneration, conditions: [{ type: "Ready", observedGeneration }] } }, { generation });
  await observe(7, 7);
  expect(await status()).toEqual({ observedGeneration: 1, conditions: [{ type: "Ready", observedGeneration: 1 }] });
  for (const generation of [2, 3]) {
    await harness.change("tenant", { ...widget({ generation }, { generation }), status: await status() });
    await observe(7, 6 + generation);
    expect((await status()).observedGeneration).toBe(1);
  }
  await observe(9, 9);
  expect(await status()).toEqual({ observedGeneration: 3, conditions: [{ type: "Ready", observedGeneration: 3 }] });
});

test.each([
  ["its source is deleted", (harness) => harness.delete("tenant", widget()), ["delete Widget"]],
  ["translate skips its source", (harness) => harness.change("tenant", widget({ private: true })), ["delete Widget"]],
  ["where lets its source go", (harness) => harness.change("tenant", widget({ home: true })), ["delete Widget"]],
  [
    "another object takes the name",
    (harness) => harness.change("tenant", widget({}, { uid: "u2" })),
    ["delete Widget", "create Widget"],
  ],
  [
    "a fixed field changes",
    (harness) => harness.change("tenant", widget({ disk: 2 })),
    ["delete Widget", "create Widget"],
  ],
])("a copy goes when %s", async (_when, act, expected) => {
  const sync = toHost({
    where: ({ spec }) => !spec.home,
    translate: ({ spec }) => (spec.private ? undefined : { spec }),
    mustRecreate: (current, wanted) => current.spec.disk !== wanted.spec.disk,
  });
  const { harness } = await copied(widget(), sync);
  expect(verbs(await act(harness))).toEqual(expected);
});

test("a copy stays when its namespace leaves the link", async () => {
  const shop = (labels) => namespaceOf("shop", labels);
  const link = { pods: { ...sampleLink().pods, namespaces: parseSelector("lent") } };
  const { harness, copy, edit } = await copied(widget(), toHost(), { link, tenant: [shop({ lent: "" })] });
  await harness.change("tenant", shop({}));
  await edit({});
  expect(await copy()).toBeDefined();
  expect(verbs(await harness.delete("tenant", widget()))).toEqual([]);
});

test("the host's own object is left alone, also one that has a copy's labels, and the source is told", async () => {
  const { harness, copy } = await copied();
  const { labels } = (await copy()).metadata;
  const child = { ...WIDGET, metadata: { ...name, name: "child", labels }, spec: { of: "the operator" } };
  expect(verbs(await harness.change("host", child))).toEqual([]);
  await expect(harness.change("tenant", widget({}, { name: "child", uid: "u3" }))).rejects.toThrow(
    "east has a Widget child",
  );
  const [verdict] = await harness.host.list(SYNC_VERDICT);
  await harness.change("host", verdict);
  expect(await harness.tenant.list(EVENT)).toMatchObject([
    { reason: "NameInUse", involvedObject: { name: "child", uid: "u3" } },
  ]);
  await harness.delete("host", child);
  expect((await harness.change("tenant", widget({}, { name: "child", uid: "u3" }))).retracted).toHaveLength(1);
});

test("a cluster-scoped copy has the tenant's name in its own, and its status still comes back", async () => {
  for (const source of ["gold", "n".repeat(253)]) {
    const harness = createHarness(toHost());
    await harness.change("tenant", { ...WIDGET, metadata: { name: source, uid: "u1" }, spec: {} });
    const [copy] = await harness.host.list(WIDGET);
    expect(copy.metadata.name).toMatch(/^dev-(gold|n{242})-[0-9a-f]{6}$/);
    await harness.change("host", {
      ...copy,
      metadata: { ...copy.metadata, resourceVersion: undefined },
      status: { phase: "Built" },
    });
    expect((await harness.tenant.get(WIDGET, { name: source })).status).toEqual({ phase: "Built" });
  }
});

test("a Secret's values are in no event and in no record, and it never gets the host's token", async () => {
  const harness = createHarness(defineSync({ kind: SECRET, from: "tenant" }));
  const secret = (key) => ({ ...SECRET, metadata: name, type: "kubernetes.io/service-account-token", data: { key } });
  await harness.change("tenant", secret("b25l"));
  const before = await harness.host.get(SECRET, name);
  await harness.change("tenant", secret("dHdv"));
  const after = await harness.host.get(SECRET, name);
  expect(after).toMatchObject({ type: "Opaque", data: { key: "dHdv" } });
  expect(after.metadata.annotations).toEqual(before.metadata.annotations);
});

test("a host's object comes with its status, edits to it are undone, and the tenant's own is never replaced", async () => {
  const issuer = (of, spec, more = {}) => ({ ...WIDGET, metadata: { name: of, uid: of }, spec, ...more });
  const harness = createHarness(defineSync({ kind: WIDGET, from: "host" }), {
    tenant: [issuer("own", { mine: true })],
  });
  await harness.change("host", issuer("open", { a: 1 }, { status: { ready: true } }));
  const copy = await harness.tenant.get(WIDGET, { name: "open" });
  await harness.change("tenant", {
    ...copy,
    metadata: { ...copy.metadata, resourceVersion: undefined },
    spec: { a: 2, b: 1 },
  });
  expect(await harness.tenant.get(WIDGET, { name: "open" })).toMatchObject({ spec: { a: 1 }, status: { ready: true } });
  expect((await harness.tenant.get(WIDGET, { name: "open" })).spec.b).toBeUndefined();

  await expect(harness.change("host", issuer("own", {}))).rejects.toThrow("dev has a Widget own");
  expect(await harness.tenant.list(EVENT)).toMatchObject([{ reason: "NameInUse", involvedObject: { name: "own" } }]);
  expect(verbs(await harness.delete("host", issuer("own", {})))).toEqual([]);
});

test("with holdsPods, a namespace's objects are copied for its first pod, and a receipt says so", async () => {
  const sync = defineSync({ kind: WIDGET, from: "tenant", select: "namespacesWithPods", holdsPods: true });
  const harness = createHarness(sync, { host: [{ ...NODE, metadata: { name: "n1" } }] });
  expect(verbs(await harness.change("tenant", widget({ a: 1 })))).toEqual([]);
  const effects = await harness.change("tenant", samplePod());
  expect(verbs(effects)).toEqual(["create Widget"]);
  expect(effects.emitted).toMatchObject([{ ...receiptKindOf(WIDGET), metadata: { name: "shop" } }]);
  await harness.change("tenant", widget({ b: 1 }));
  expect((await harness.host.get(WIDGET, name)).spec).toEqual({ b: 1 });
});

test.each([
  [{ kind: "Widget" }, "kind must be like"],
  [{ from: "east" }, 'from must be "tenant" or "host"'],
  [{ translate: {} }, "translate must be a function"],
  [{ from: "host", status: () => ({}) }, "read-only"],
  [{ translte: () => ({}) }, 'no member "translte"'],
  [{ translate: async () => ({}) }, "cannot be async"],
  [{ returns: {} }, "returns must be a list"],
  [{ kind: POD }, "by rules of its own"],
  [{ holdsPods: true }, "holdsPods needs"],
  [{ select: "all" }, "select must be"],
  [{ select: "namedByPods" }, "is for ConfigMaps and Secrets"],
  [{ select: "namespacesWithPods", status: () => ({}) }, "takes no status"],
])("%j is refused", (members, problem) => {
  expect(() => defineSync({ kind: WIDGET, from: "tenant", ...members })).toThrow(problem);
});

test("a tenant that calls a cluster-scoped kind namespaced takes no name on the host", async () => {
  const harness = createHarness(toHost(), { host: [{ ...WIDGET, metadata: { name: "hosts-own" } }] });
  await expect(harness.change("tenant", widget())).rejects.toThrow(
    "Widget is namespaced in dev and cluster-scoped in east",
  );
  expect(await harness.host.list(WIDGET)).toHaveLength(1);
});

test.each([
  ["a where that throws", { where: ({ spec }) => spec.parts.length > 0 }, "Cannot read"],
  [
    "a translate that throws",
    { translate: ({ spec }) => ({ spec: { count: spec.parts.length } }) },
    "cannot translate it",
  ],
  [
    "a translate that returns a promise",
    { translate: ({ spec }) => (spec.parts ? { spec } : Promise.resolve({})) },
    "cannot be async",
  ],
])("%s leaves the copy as it was", async (_what, members, message) => {
  const { harness, copy } = await copied(widget({ parts: ["lid"] }), toHost(members));
  const before = await copy();
  await expect(harness.change("tenant", widget({}))).rejects.toThrow(message);
  await harness.change("host", before).catch(() => {});
  expect(await copy()).toEqual(before);
});

test("a status that a controller in the tenant writes too is put right only after a pause", async () => {
  let later = 0;
  const start = Date.now();
  let calls = 0;
  const now = () => new Date(start + later * calls++);
  const { harness, edit, status } = await copied(widget(), toHost(), { now });
  await edit({ status: { healthy: 0 } });
  const rival = { ...widget(), status: { healthy: 2 } };
  const { writes, calls: made } = await harness.change("tenant", rival);
  expect(writes).toEqual([]);
  expect(made.map(({ outcome }) => outcome?.waitingFor ?? []).join()).toMatch("does a controller there write it too?");
  later = TIMERS.statusPatienceMs;
  await harness.change("tenant", rival);
  expect(await status()).toEqual({ healthy: 0 });
});

test("the tenant's side cannot read the host owner's object of a synced kind", async () => {
  const functions = withParts(named("f", defineSync({ kind: SECRET, from: "tenant", status: () => ({}) })));
  const memory = new MemoryLink(sampleLink(), functions, () => new Date());
  memory.put("host", { ...SECRET, metadata: name, data: { key: "b3duZXI=" } });
  const { peer } = memory.environmentFor(memory.instances.find(({ side }) => side === "tenant"));
  expect(await peer.get(SECRET, name)).toBeUndefined();
  expect(await peer.list(SECRET, { namespace: "shop" })).toEqual([]);
});

test("a Secret's copy changes hands between a sync and config-copy, and is never missing", async () => {
  const secret = (labels) => ({ ...SECRET, metadata: { ...name, labels }, type: "Opaque", data: { key: "eA==" } });
  const pod = samplePod({ spec: { imagePullSecrets: [{ name: name.name }] } });
  const sync = defineSync({ kind: SECRET, from: "tenant", where: ({ metadata }) => Boolean(metadata.labels?.synced) });
  const harness = createHarness(sync, { tenant: [pod], host: [secret({ [LABEL.copy]: "true" })] });
  expect(verbs(await harness.change("tenant", secret({ synced: "yes" })))).not.toContain("delete Secret");
  expect(isSyncCopy(await harness.host.get(SECRET, name), "dev")).toBe(true);
  expect(verbs(await harness.delete("tenant", secret()))).toEqual(["patch Secret"]);
  const handedOver = await harness.host.get(SECRET, name);
  expect([isSyncCopy(handedOver), isCopyForPods(handedOver)]).toEqual([false, true]);
});
