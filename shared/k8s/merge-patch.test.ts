import fc from "fast-check";
import { expect, test } from "vitest";
import { isMapping } from "./json-tree.ts";
import { mergePatch, sameJson } from "./merge-patch.ts";

test.each([
  ['{"a":1}', '{"a":1}', undefined],
  ['{"a":[]}', '{"b":null}', undefined],
  ['{"a":{"b":1,"c":2}}', '{"a":{"b":1}}', '{"a":{"c":null}}'],
  ['{"a":[1,2]}', '{"a":[2,1]}', '{"a":[2,1]}'],
  ['{"a":"x"}', '{"a":""}', '{"a":""}'],
  ['{"constructor":"x"}', "{}", '{"constructor":null}'],
  ['{"__proto__":"x"}', '{"__proto__":"y"}', '{"__proto__":"y"}'],
])("from %s to %s", (current, wanted, patch) => {
  expect(JSON.stringify(mergePatch(JSON.parse(current), JSON.parse(wanted)))).toBe(patch);
});

/** RFC 7386. */
function patched(target: unknown, patch: unknown): unknown {
  if (!isMapping(patch)) return patch;
  const result = new Map(Object.entries(isMapping(target) ? target : {}));
  for (const [field, value] of Object.entries(patch)) {
    if (value === null) result.delete(field);
    else result.set(field, patched(result.get(field), value));
  }
  return Object.fromEntries(result);
}

test("the patch turns any object into any other, and exists only where they differ", () => {
  const { mapping } = fc.letrec<{ mapping: object; value: unknown }>((tie) => ({
    mapping: fc.dictionary(fc.constantFrom("a", "b", "constructor", "__proto__"), tie("value"), {
      maxKeys: 3,
      noNullPrototype: true,
    }),
    value: fc.oneof({ maxDepth: 3 }, fc.nat(2), fc.array(fc.nat(1), { minLength: 1, maxLength: 2 }), tie("mapping")),
  }));
  const sorted = (value: unknown): unknown =>
    isMapping(value)
      ? Object.keys(value)
          .sort()
          .map((field) => ({ field, is: sorted(value[field]) }))
      : String(value);
  const property = fc.property(mapping, mapping, (current, wanted) => {
    const patch = mergePatch(current, wanted);
    expect(sorted(patched(current, patch ?? {}))).toEqual(sorted(wanted));
    expect(patch === undefined).toBe(sameJson(current, wanted));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
