import { expect, test } from "vitest";
import * as testing from "../testing/mod.ts";
import * as sdk from "./mod.ts";

// A release's exports stay for good. Add a name here when it is added; never take one out.
test("the exports of podferry", () => {
  expect(Object.keys(sdk).sort().join(" ")).toMatchInlineSnapshot(
    `"ApiError CONFIG_MAP EVENT LABEL NAMESPACE NODE POD SECRET SERVICE defineFunction hasStatus isDeletion isFinished isKind isLent isReady isTerminating keyOf parseKey tell untilWatched"`,
  );
});

test("the exports of podferry/testing", () => {
  expect(Object.keys(testing).sort().join(" ")).toMatchInlineSnapshot(`"createHarness"`);
});
