import { expect, test } from "vitest";
import { checkKeyPattern, matchesAnyPattern } from "./key-patterns.ts";

test.each([
  ["example.com/rack", "example.com/rack", true],
  ["example.com/rack", "example.com/racks", false],
  ["example.com/*", "example.com/rack", true],
  ["example.com/*", "exampleXcom/rack", false],
  ["example.com/*", "sub.example.com/rack", false],
  ["*.example.com/*", "sub.example.com/rack", true],
  ["*/role", "iam.amazonaws.com/role", true],
  ["a*a", "a", false],
  ["a*b*b", "ab", false],
  ["*", "anything", true],
])("%s against %s is %s", (pattern, key, matches) => {
  expect(matchesAnyPattern([checkKeyPattern(pattern)], key)).toBe(matches);
});

test.each(["", "a b", "example.com/", "a/b/c", "a=b"])("%j is no pattern", (pattern) => {
  expect(() => checkKeyPattern(pattern)).toThrow("is not a pattern for keys");
});
