import { LABEL, NODE } from "podferry";
import { NODE_VIEW } from "podferry/policy";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import { samplePod } from "../../test/support/samples.ts";
import nodeMirror from "./mod.ts";

const name = { name: "n1" };
const withheld = { ...NODE_VIEW, metadata: name, status: { conditions: [] } };
const lent = { ...withheld, lent: { uid: "u1", labels: { zone: "a" }, taints: [], cordoned: false } };
const hostNode = { ...NODE, metadata: { ...name, labels: { "node-role.kubernetes.io/control-plane": "" } } };

test("a mirror is made from a view, and goes at once with its node", async () => {
  const harness = createHarness(nodeMirror);
  await harness.change("host", lent);
  expect((await harness.tenant.get(NODE, name)).metadata.labels).toMatchObject({ zone: "a", [LABEL.host]: "east" });
  await harness.delete("host", lent);
  expect(await harness.tenant.list(NODE)).toEqual([]);
});

test("a mirror of a node that is no longer lent is cordoned, and waits for its pods", async () => {
  const harness = createHarness(nodeMirror, { host: [hostNode] });
  await harness.change("host", lent);
  await harness.change("tenant", samplePod());
  await harness.change("host", withheld);
  expect((await harness.tenant.get(NODE, name)).spec.unschedulable).toBe(true);
  await harness.delete("tenant", samplePod());
  await harness.change("host", withheld);
  expect(await harness.tenant.list(NODE)).toEqual([]);
});

test("the tenant's own node of that name is left alone", async () => {
  const harness = createHarness(nodeMirror, { tenant: [{ ...NODE, metadata: name }] });
  await expect(harness.change("host", lent)).rejects.toThrow("dev already has a node called n1");
  expect((await harness.delete("host", lent)).writes).toEqual([]);
});
