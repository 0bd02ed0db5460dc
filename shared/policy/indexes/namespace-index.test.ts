import { expect, test } from "vitest";
import { mirrorOf, namespaceOf, RecordingPipeline } from "../../../test/support/pipeline.ts";
import { sampleLink, samplePod } from "../../../test/support/samples.ts";
import { isKind, type Labels, NAMESPACE, POD, parseSelector } from "../../k8s/mod.ts";
import { NAMESPACE_LIST } from "../../protocol/mod.ts";
import { routingTable } from "../../routing/mod.ts";

const lent = { lent: "" };

function setUp() {
  const pipeline = new RecordingPipeline(
    routingTable("dev", [sampleLink({ pods: { namespaces: parseSelector("lent") } })], []),
  );
  const make = (name: string, year: number, labels?: Labels): void => {
    const { metadata } = namespaceOf(name, labels);
    pipeline.set({ ...NAMESPACE, metadata: { ...metadata, creationTimestamp: `${year}-01-01T00:00:00Z` } });
  };
  const names = () => [...pipeline.held.values()].find((each) => isKind(NAMESPACE_LIST, each))?.names;
  return { pipeline, make, names };
}

test("the list has the covered namespaces, oldest first, and comes only when it is complete", () => {
  const { pipeline, make, names } = setUp();
  make("shop", 2031, lent);
  make("private", 2030);
  make("zoo", 2030, lent);
  expect(names()).toBeUndefined();
  pipeline.listAll();
  expect(names()).toEqual(["zoo", "shop"]);
  expect(pipeline.stepsOf(() => make("shop", 2031, { ...lent, team: "a" }), /namespacelist/)).toEqual([]);
  pipeline.delete(NAMESPACE, "zoo");
  expect(names()).toEqual(["shop"]);
});

test("a namespace that leaves the link stays on the list until its last pod ends", () => {
  const { pipeline, make, names } = setUp();
  pipeline.listAll();
  make("shop", 2030, lent);
  pipeline.set(mirrorOf("east"));
  pipeline.set(samplePod({ status: { phase: "Running" } }));
  make("shop", 2030);
  expect(names()).toEqual(["shop"]);
  pipeline.delete(POD, "shop/web");
  expect(names()).toEqual([]);
});
