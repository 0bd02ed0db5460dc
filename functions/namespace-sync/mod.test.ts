import { CONFIG_MAP, NAMESPACE } from "podferry";
import { VOLUME_CLAIM } from "podferry/k8s";
import { ANNOTATION } from "podferry/policy";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import namespaceSync from "./mod.ts";

const shop = { ...NAMESPACE, metadata: { name: "shop" } };
const claim = { ...VOLUME_CLAIM, metadata: { namespace: "shop", name: "data" } };
const copy = { ...CONFIG_MAP, metadata: { namespace: "shop", name: "settings" } };

test("a host namespace with no claim goes with the tenant's", async () => {
  const harness = createHarness(namespaceSync, { host: [copy] });
  const { writes } = await harness.delete("tenant", shop);
  expect(writes).toMatchObject([{ verb: "delete", object: shop }]);
});

test("one with a claim loses its other contents, and goes after its last claim", async () => {
  const harness = createHarness(namespaceSync, { host: [copy, claim] });
  const { calls } = await harness.delete("tenant", shop);
  expect(calls).toEqual([{ key: "shop", outcome: { againInMs: 15_000 } }]);
  expect(await harness.host.get(CONFIG_MAP, copy.metadata)).toBeUndefined();
  expect(await harness.host.get(VOLUME_CLAIM, claim.metadata)).toBeDefined();
  expect((await harness.delete("tenant", shop)).writes, "a second look writes nothing").toEqual([]);

  await harness.delete("host", claim);
  expect((await harness.delete("tenant", shop)).writes).toMatchObject([{ verb: "delete", object: shop }]);
});

test("one that was kept is in use again when the tenant makes its namespace anew", async () => {
  const harness = createHarness(namespaceSync, { host: [claim] });
  const reason = async () =>
    (await harness.host.get(NAMESPACE, shop.metadata))?.metadata.annotations?.[ANNOTATION.kept];
  await harness.delete("tenant", shop);
  expect(await reason()).toBe("HoldsClaims");
  expect((await harness.change("tenant", shop)).calls).toEqual([{ key: "shop", outcome: undefined }]);
  expect(await reason()).toBeUndefined();
});
