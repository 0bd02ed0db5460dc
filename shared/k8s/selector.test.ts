import fc from "fast-check";
import { expect, test } from "vitest";
import type { Labels } from "./objects.ts";
import { formatSelector, matchesSelector, parseSelector, type Requirement } from "./selector.ts";

test.each<[string, Labels | undefined, boolean]>([
  ["", undefined, true],
  ["pool", { pool: "" }, true],
  ["constructor", {}, false],
  ["! pool", undefined, true],
  ["pool=dev", { pool: "dev" }, true],
  ["pool == dev", { pool: "prod" }, false],
  ["pool=", { pool: "" }, true],
  ["pool=", {}, false],
  ["pool!=dev", {}, true],
  ["pool in (dev, shared),example.com/gpu", { pool: "shared", "example.com/gpu": "1" }, true],
  ["pool in (dev, shared),example.com/gpu", { pool: "shared" }, false],
  ["pool in()", { pool: "" }, true],
  ["pool notin (dev,shared)", { pool: "dev" }, false],
  ["pool notin (dev)", undefined, true],
  ["in in (in)", { in: "in" }, true],
  ["cores>8", { cores: "16" }, true],
  ["cores<8", { cores: "8" }, false],
  ["cores<8", { cores: "few" }, false],
  ["id>9007199254740992", { id: "9007199254740993" }, true],
])("%j on %j is %s", (text, labels, matches) => {
  expect(matchesSelector(parseSelector(text), labels)).toBe(matches);
});

test.each([
  ["pool in (", "not a selector term"],
  ["pool in dev", "not a selector term"],
  ["a,,b", "not a selector term"],
  ["!a=b", "not a selector term"],
  ["a=b c=d", "not a selector term"],
  ["cores>many", "whole number"],
  ["Example.com/a", "not a valid key"],
  ["a/b/c=d", "not a valid key"],
  [`a=${"x".repeat(64)}`, "not a valid value"],
  ["a in (b c)", "not a valid value"],
])("%j is refused", (text, cause) => {
  expect(() => parseSelector(text)).toThrow(cause);
});

const word = fc.stringMatching(/^[a-zA-Z0-9]([-_.a-z0-9]{0,5}[a-z0-9])?$/);
const key = fc.oneof(
  word,
  word.map((name) => `example.com/${name}`),
);
const withValues = (operators: Requirement["operator"][], values: fc.Arbitrary<string[]>) =>
  fc.record({ key, operator: fc.constantFrom(...operators), values });
const requirement = fc.oneof(
  withValues(["In", "NotIn"], fc.array(fc.oneof(word, fc.constant("")), { minLength: 1 })),
  withValues(["Exists", "DoesNotExist"], fc.constant([])),
  withValues(
    ["Gt", "Lt"],
    fc.nat().map((bound) => [`${bound}`]),
  ),
);

test("a selector survives formatting", () => {
  const property = fc.property(fc.array(requirement), (selector) => {
    expect(parseSelector(formatSelector(selector))).toEqual(selector);
  });
  fc.assert(property, { seed: 1 });
});

test("notin is the opposite of in", () => {
  const letter = fc.constantFrom("a", "b", "");
  const property = fc.property(fc.array(letter), fc.dictionary(letter, letter), (values, labels) => {
    const matches = (operator: string) => matchesSelector(parseSelector(`a ${operator} (${values})`), labels);
    expect(matches("notin")).toBe(!matches("in"));
  });
  fc.assert(property, { seed: 1 });
});
