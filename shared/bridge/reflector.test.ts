import { expect, test } from "vitest";
import { named, RecordingPipeline, WIDGET } from "../../test/support/pipeline.ts";
import { sampleLink } from "../../test/support/samples.ts";
import { ApiError, sameKind, UnknownKindError } from "../k8s/mod.ts";
import { ANNOTATION } from "../protocol/mod.ts";
import { routingTable, watchesOf } from "../routing/mod.ts";
import { loggerInto } from "../testing/record.ts";
import { Reflector } from "./reflector.ts";

const widget = (name, resourceVersion = "1", spec = {}) => ({
  ...WIDGET,
  metadata: { name, uid: name, resourceVersion },
  spec,
});

function setUp() {
  const table = routingTable("dev", [sampleLink()], [named("f", { on: [{ side: "tenant", ...WIDGET }] })]);
  const pipeline = new RecordingPipeline(table);
  const logs = [];
  const watch = watchesOf(table).find(({ kind }) => sameKind(kind, WIDGET));
  const reflector = new Reflector({ watch, pipeline, log: loggerInto(logs, {}), onTried() {} });
  const list = (...objects) => {
    reflector.listing();
    for (const object of objects) reflector.changed(object, true);
    reflector.listed();
  };
  const stepsOf = (action) => pipeline.stepsOf(action, /^dev /).map((step) => step.replace(/^dev |widget_\S+\./g, ""));
  return { reflector, pipeline, logs, list, stepsOf };
}

test("a relist publishes only what has changed, and ends what it does not show", () => {
  const { list, stepsOf } = setUp();
  list(widget("same"), widget("changed"), widget("gone"));
  expect(stepsOf(() => list(widget("same"), widget("changed", "2")))).toEqual([
    "put later changed",
    "delete gone",
    "listed Widget",
  ]);
});

test("half a list ends nothing", () => {
  const { reflector, list, stepsOf } = setUp();
  list(widget("a"), widget("b"));
  const breakOff = () => {
    reflector.listing();
    reflector.changed(widget("a"), true);
    reflector.failed(new Error("the connection broke"));
  };
  expect(stepsOf(breakOff)).toEqual([]);
});

test.each([
  ["a kind that is not served", new UnknownKindError("dev", WIDGET), ["listed Widget"], true],
  ["a missing right", new ApiError(403, "Forbidden", "no"), [], true],
  ["a server's error", new ApiError(500, "InternalError", "oops"), [], false],
])("%s is a problem that is logged once", (_what, error, steps, isTried) => {
  const { reflector, logs, stepsOf } = setUp();
  expect(stepsOf(() => reflector.failed(error))).toEqual(steps);
  reflector.failed(error);
  expect(logs).toHaveLength(1);
  expect(reflector).toMatchObject({ problem: error.message, isTried, isCurrent: false });
  reflector.watching();
  expect(reflector).toMatchObject({ problem: undefined, isCurrent: true });
});

test("an object that is too deep is published as a stub", () => {
  const { pipeline, list } = setUp();
  list(widget("deep", "1", JSON.parse(`${'{"a":'.repeat(600)}1${"}".repeat(600)}`)));
  const [published] = [...pipeline.held.values()];
  expect(published.spec).toBeUndefined();
  expect(published.metadata.annotations[ANNOTATION.tooLarge]).toMatch("nested");
});
