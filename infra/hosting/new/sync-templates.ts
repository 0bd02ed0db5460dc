export const SYNC_SOURCE = `// Keeps a copy of each of the tenant's Widgets on the host, and brings its phase back. Put your own kind here.
import { defineSync } from "podferry";

export default defineSync({
  kind: { apiVersion: "example.test/v1", kind: "Widget" },
  from: "tenant",

  // What the copy holds. A Widget for which this returns nothing has no copy.
  translate({ spec }, { link }) {
    if (spec?.local) return undefined;
    return { spec: { ...spec, owner: link.tenant } };
  },

  // What the tenant sees of the copy's status.
  status: (copy) => copy.status && { phase: copy.status.phase },
});
`;

export const SYNC_TEST_SOURCE = `import assert from "node:assert/strict";
import { test } from "node:test";
import type { Kind, SyncedObject } from "podferry";
import { createHarness } from "podferry/testing";
import definition from "./mod.ts";

const WIDGET: Kind<SyncedObject> = { apiVersion: "example.test/v1", kind: "Widget" };
const name = { namespace: "default", name: "first" };
const widget = { ...WIDGET, metadata: name, spec: { colour: "red" } };

test("a Widget has a copy on the host for as long as it exists", async () => {
  const harness = createHarness(definition);
  await harness.change("tenant", widget);
  const copy = await harness.host.get(WIDGET, name);
  assert.deepEqual(copy?.spec, { colour: "red", owner: "dev" });

  await harness.delete("tenant", widget);
  assert.deepEqual(await harness.host.list(WIDGET), []);
});

test("a local Widget has no copy", async () => {
  const harness = createHarness(definition);
  await harness.change("tenant", { ...widget, spec: { local: true } });
  assert.deepEqual(await harness.host.list(WIDGET), []);
});

test("only the phase of the copy's status comes back", async () => {
  const harness = createHarness(definition);
  await harness.change("tenant", widget);
  const copy = await harness.host.get(WIDGET, name);

  await harness.change("host", { ...widget, ...copy, status: { phase: "Built", rack: "r17" } });
  const source = await harness.tenant.get(WIDGET, name);
  assert.deepEqual(source?.status, { phase: "Built" });
});
`;
