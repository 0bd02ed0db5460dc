import { expect, test } from "vitest";
import { named, WIDGET } from "../../../../test/support/pipeline.ts";
import { sampleLink } from "../../../../test/support/samples.ts";
import { CONFIG_MAP, EVENT, SECRET } from "../../../k8s/mod.ts";
import { syncLabels } from "../../../policy/mod.ts";
import { LABEL, SYNC_VERDICT } from "../../../protocol/mod.ts";
import { withParts } from "../../../routing/mod.ts";
import { reconcile } from "../../../runtime/mod.ts";
import { MemoryLink } from "../../../testing/memory-link.ts";
import { createHarness } from "../../../testing/mod.ts";
import { defineSync } from "../define-sync.ts";
import { listedKinds, listedSync } from "../listed-sync.ts";
import { withMarks } from "../wanted-copy.ts";

const entry = { ...WIDGET, from: "tenant", returns: [{ ...SECRET, nameAt: "spec.tls.secretName" }] };
const link = { ...sampleLink(), sync: [entry] };
const name = { namespace: "shop", name: "issued" };
const widget = (secretName, uid = "u1") => ({
  ...WIDGET,
  metadata: { ...name, name: "w", uid },
  spec: { tls: [{ secretName }] },
});
const secret = (key, uid = "s1") => ({ ...SECRET, metadata: { ...name, uid }, data: { key } });

function setUp(options = {}) {
  const [listed] = listedKinds([link]).values();
  const harness = createHarness(listedSync(listed), { link, ...options });
  /** A function's own writes wake nothing in a harness, so each of the host's objects of the kind is told again. */
  const settle = async (kind = CONFIG_MAP) => {
    for (const object of await harness.host.list(kind)) await harness.change("host", object);
  };
  const issue = async (object) => {
    await harness.change("host", object);
    await settle();
  };
  return { harness, settle, issue, returned: async () => (await harness.tenant.get(SECRET, name))?.data.key };
}

test("what is made after a copy has named it is returned, followed, and removed", async () => {
  const { harness, issue, returned } = setUp();
  await harness.change("tenant", widget("issued"));
  await issue(secret("b25l"));
  expect(await returned()).toBe("b25l");
  await issue(secret("dHdv"));
  expect(await returned()).toBe("dHdv");
  await issue(secret("bmV3", "s2"));
  expect(await returned()).toBe("bmV3");
  await harness.delete("host", secret("bmV3", "s2"));
  expect(await returned()).toBeUndefined();
});

test("what the host had before is not returned, and the source is told", async () => {
  const { harness, returned } = setUp({ host: [secret("b3duZXI=")] });
  await expect(harness.change("tenant", widget("issued"))).rejects.toThrow(
    "east had a Secret issued before a Widget named it",
  );
  expect(await harness.host.list(WIDGET)).toHaveLength(1);
  expect(await harness.host.list(SYNC_VERDICT)).toMatchObject([
    { reason: "NotReturned", about: { name: "w", uid: "u1" } },
  ]);
  expect(await harness.host.list(CONFIG_MAP)).toEqual([]);
  expect(await returned()).toBeUndefined();
});

test("a name that was given up gives no claim to what the host makes before it is given again", async () => {
  const { harness, issue, settle, returned } = setUp();
  await harness.change("tenant", widget("issued"));
  await harness.change("tenant", widget("other"));
  await issue(secret("b3duZXI="));
  await expect(harness.change("tenant", widget("issued"))).rejects.toThrow("is not returned");
  await settle();
  expect(await returned()).toBeUndefined();
});

test("what was returned outlasts its source, and is returned again for a new one", async () => {
  const { harness, issue, returned } = setUp();
  await harness.change("tenant", widget("issued"));
  await issue(secret("b25l"));
  await harness.delete("tenant", widget("issued"));
  await issue(secret("b25l"));
  expect(await returned()).toBe("b25l");
  await harness.delete("tenant", await harness.tenant.get(SECRET, name));
  expect(await returned()).toBeUndefined();
  await harness.change("tenant", widget("issued", "u2"));
  expect(await returned()).toBe("b25l");
});

test("it never replaces the tenant's own", async () => {
  const { harness, issue, returned } = setUp({ tenant: [secret("bWluZQ==", "own")] });
  await harness.change("tenant", widget("issued"));
  await expect(issue(secret("b25l"))).rejects.toThrow("dev has a Secret issued that podferry did not make");
  expect(await returned()).toBe("bWluZQ==");
});

test.each([[5], [{}], ["../other"], ["n".repeat(300)]])("%j names nothing", async (value) => {
  const { writes } = await setUp().harness.change("tenant", widget(value));
  expect(writes.map(({ object }) => object.kind)).toEqual(["Widget"]);
});

test("a sync of the same kind from the host leaves what was returned alone", async () => {
  const { harness, issue } = setUp();
  await harness.change("tenant", widget("issued"));
  await issue(secret("b25l"));
  const other = createHarness(defineSync({ kind: SECRET, from: "host", where: () => false }));
  expect(await other.change("tenant", await harness.tenant.get(SECRET, name))).toMatchObject({
    calls: [{}],
    writes: [],
  });
});

test("of two hosts that return one name, the second leaves it to the first", async () => {
  const fromWest = withMarks(secret("d2VzdA==", "t1"), {
    ...syncLabels(secret(""), "issued", "west"),
    [LABEL.returned]: "true",
  });
  const { harness, issue, returned } = setUp({ tenant: [fromWest] });
  await harness.change("tenant", widget("issued"));
  await issue(secret("ZWFzdA=="));
  expect(await returned()).toBe("d2VzdA==");
  expect(await harness.tenant.list(EVENT)).toEqual([]);
});

test("a grant that waits for its object costs the host's API server nothing", async () => {
  const [listed] = listedKinds([link]).values();
  const memory = new MemoryLink(link, withParts(named("f", listedSync(listed))), () => new Date());
  const [{ event }] = memory.put("tenant", widget("issued"));
  const call = (part, key, more) => {
    const environment = memory.environmentFor(memory.instances.find(({ fn }) => fn.name === part));
    return reconcile({ ...environment, ...more }, { key, event });
  };
  await call("f", "shop/w");
  expect(await memory.contents("host").list(CONFIG_MAP, {})).toHaveLength(1);
  const noApiServer = { cluster: {}, peer: {} };
  expect((await call("f", "shop/w", noApiServer)).outcome).toBeUndefined();
  expect((await call("f-grant-secret", "shop/issued", noApiServer)).outcome).toEqual({ againInMs: 600_000 });
  expect((await call("f-return-secret", "shop/issued", noApiServer)).outcome).toBeUndefined();
});
