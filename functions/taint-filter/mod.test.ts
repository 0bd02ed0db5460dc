import { NODE } from "podferry";
import { NODE_VIEW } from "podferry/policy";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import { parseSelector } from "../../shared/k8s/mod.ts";
import { mirrorOf } from "../../test/support/pipeline.ts";
import { sampleLink } from "../../test/support/samples.ts";
import taintFilter from "./mod.ts";

const node = (name, labels) => ({ ...NODE, metadata: { name, labels } });
const controlPlane = node("boss", { "node-role.kubernetes.io/control-plane": "" });
const lentPool = { nodes: { ...sampleLink().nodes, selector: parseSelector("pool=dev") } };

test("a tenant hears of a node that it is not lent only while it has a mirror of it", async () => {
  const harness = createHarness(taintFilter, { link: lentPool });
  expect((await harness.change("host", node("n1"))).emitted).toEqual([]);
  expect((await harness.change("host", node("n1", { pool: "dev" }))).emitted).toMatchObject([
    { lent: expect.anything() },
  ]);
  await harness.change("tenant", mirrorOf("east"));
  const [withheld] = (await harness.change("host", node("n1"))).emitted;
  expect(withheld).toEqual({ ...NODE_VIEW, metadata: { name: "n1" }, status: { conditions: [] } });
  expect((await harness.delete("tenant", mirrorOf("east"))).retracted).toHaveLength(1);
});

test("a control-plane node is lent only while the host has no workers, so it is looked at again", async () => {
  const alone = await createHarness(taintFilter).change("host", controlPlane);
  expect(alone).toMatchObject({ emitted: [{ lent: expect.anything() }], calls: [{ outcome: { againInMs: 5000 } }] });
  expect((await createHarness(taintFilter, { host: [node("n1")] }).change("host", controlPlane)).emitted).toEqual([]);
});
