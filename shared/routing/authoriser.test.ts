import { expect, test } from "vitest";
import { named, namespaceOf, WIDGET } from "../../test/support/pipeline.ts";
import { sampleLink, samplePod } from "../../test/support/samples.ts";
import { NODE, parseSelector, SECRET } from "../k8s/mod.ts";
import { otherSide, SIDES } from "../protocol/mod.ts";
import { MemoryLink } from "../testing/memory-link.ts";

const link = sampleLink({ pods: { namespaces: parseSelector("lent") } });
const name = { namespace: "shop", name: "a" };
const widget = {
  ...WIDGET,
  metadata: { ...name, labels: { shared: "true" }, annotations: { a: "b" } },
  spec: { size: 1 },
};

/** What a function on the other side, with this trigger, gets when it reads the object live. */
async function given(side, object, trigger, others = []) {
  const on = trigger ? [{ side, apiVersion: object.apiVersion, kind: object.kind, ...trigger }] : [];
  const fn = named("f", { on: [...on, { side: otherSide(side), ...NODE }], writes: otherSide(side), perLink: true });
  const memory = new MemoryLink(link, [fn], () => new Date());
  for (const each of [namespaceOf("shop", { lent: "" }), ...others]) memory.put("tenant", each);
  memory.put(side, object);
  const answer = await memory.environmentFor(memory.instances[0]).peer.get(object, object.metadata);
  return answer && Object.keys(answer).filter((field) => !["apiVersion", "kind"].includes(field));
}

test.each([
  ["a trigger", {}, ["metadata", "spec"]],
  ["metadataOnly", { metadataOnly: true }, ["metadata"]],
  ["confidential", { confidential: true }, ["metadata", "spec"]],
  ["a where that it fails", { confidential: true, where: ({ metadata }) => !metadata.labels.shared }, undefined],
])("with %s, either side gives as much as that", async (_what, trigger, fields) => {
  for (const side of SIDES) expect(await given(side, widget, trigger)).toEqual(fields);
});

test("a tenant refuses what no trigger asks for, and what is outside pods.namespaces", async () => {
  await expect(given("tenant", widget)).rejects.toThrow("no forwarded pod needs it");
  const outside = { ...widget, metadata: { namespace: "payroll", name: "a" } };
  await expect(given("tenant", outside, {})).rejects.toThrow("outside pods.namespaces");
});

test("a Secret's values go only for a pod that names it, or for a confidential trigger", async () => {
  const secret = { ...SECRET, metadata: name, data: { key: "eA==" } };
  const pod = samplePod({ spec: { imagePullSecrets: [{ name: "a" }] } });
  expect(await given("tenant", secret, {})).toEqual(["metadata"]);
  expect(await given("host", secret, {})).toEqual(["metadata"]);
  expect(await given("tenant", secret, undefined, [pod])).toContain("data");
  expect(await given("tenant", secret, { confidential: true })).toContain("data");
  await expect(given("tenant", secret, undefined, [{ ...pod, status: { phase: "Succeeded" } }])).rejects.toThrow(
    "no forwarded pod",
  );
});
