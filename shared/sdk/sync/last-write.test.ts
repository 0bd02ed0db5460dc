import fc from "fast-check";
import { expect, test } from "vitest";
import { exactPatch } from "../../k8s/mod.ts";
import { mergeJson } from "../../testing/memory/mod.ts";
import { changesSince, outlineOf } from "./last-write.ts";

const json = (value) => JSON.parse(JSON.stringify(value));
const after = (current, written, wanted) => mergeJson(current, changesSince(outlineOf(written), wanted, current) ?? {});

test.each([
  ["a default stays", { a: 1 }, { a: 1, size: 3 }, { a: 2 }, { a: 2 }],
  [
    "a controller's value stays while the source's is the same",
    { a: 1, b: 1 },
    { a: 9, b: 1 },
    { a: 1, b: 2 },
    { b: 2 },
  ],
  ["a dropped field goes", { a: 1, b: 1 }, { a: 1, b: 1 }, { a: 1 }, { b: null }],
  ["an empty list is a value", { a: [1] }, { a: [1] }, { a: [] }, { a: [] }],
  ["a new map is merged into a default", {}, { m: { x: 1 } }, { m: { y: 2 } }, { m: { y: 2 } }],
  ["a pruned map is not sent again", { m: { x: 1 } }, {}, { m: { x: 1 } }, undefined],
  [
    "a removed map comes back whole with a change",
    { m: { x: 1, y: 1 } },
    {},
    { m: { x: 2, y: 1 } },
    { m: { x: 2, y: 1 } },
  ],
  ["a map takes a value's place", { m: 1 }, { m: 1 }, { m: { x: 1 } }, { m: { x: 1 } }],
])("%s", (_what, written, current, wanted, patch) => {
  expect(changesSince(outlineOf(written), wanted, current)).toEqual(patch);
});

test("a copy that nobody else changes becomes what is wanted, and then needs no write", () => {
  const key = fc.constantFrom("a", "b", "constructor", "__proto__");
  const { map } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.integer({ min: 0, max: 2 }),
      fc.array(fc.boolean(), { maxLength: 1 }),
      tie("map"),
    ),
    map: fc.dictionary(key, tie("value")).map(json),
  }));
  const property = fc.property(map, map, (written, wanted) => {
    expect(JSON.stringify(exactPatch(after(written, written, wanted), wanted))).toBeUndefined();
    expect(changesSince(outlineOf(wanted), wanted, wanted)).toBeUndefined();
  });
  fc.assert(property, { seed: 14, numRuns: 500 });
});

test("the record of a large object stays small, and still finds each change", () => {
  const spec = Object.fromEntries(Array.from({ length: 20_000 }, (_, index) => [`key-${index}`, index]));
  const written = { spec, other: { a: 1 } };
  expect(JSON.stringify(outlineOf(written)).length).toBeLessThan(32 * 1024);
  const wanted = { ...written, spec: { ...spec, "key-1": undefined, "key-2": 0 } };
  expect(changesSince(outlineOf(written), json(wanted), written)).toEqual({ spec: { "key-1": null, "key-2": 0 } });
});
