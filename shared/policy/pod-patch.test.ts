import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { parsePodPatch } from "./pod-patch.ts";

test.each([
  ["", {}],
  ['{"spec":{"priority":1e3,"hostname":null}}', { spec: { priority: 1000, hostname: null } }],
  [
    "spec: { hostPID: no, mode: 0644, at: 12:30, day: 2024-01-02 }",
    { spec: { hostPID: false, mode: 420, at: "12:30", day: "2024-01-02" } },
  ],
  [
    "metadata: { labels: { v: 1.10, spot: true, old: null } }",
    { metadata: { labels: { v: "1.10", spot: "true", old: null } } },
  ],
  [
    "spec: { containers: [&a { name: a, args: [1] }, { <<: *a, name: b }] }",
    {
      spec: {
        containers: [
          { name: "a", args: ["1"] },
          { name: "b", args: ["1"] },
        ],
      },
    },
  ],
])("reads %j", (text, patch) => {
  expect(parsePodPatch(text)).toEqual(patch);
});

const doubling = (wrap: (alias: string) => string) =>
  ["k0: &k0 { a: b }", ...Array.from({ length: 25 }, (_, n) => `k${n + 1}: &k${n + 1} ${wrap(`*k${n}`)}`)].join("\n");

test.each([
  ["a JSON Patch", '[{"op":"add"}]', "must be a mapping"],
  ["a misspelt section", "spce: {}", 'did you mean "spec"?'],
  ["broken YAML", "spec:\n  a: [", "line 2: not valid YAML"],
  ["a bad directive", "spec: { $patch: remove }", '$patch must be "replace" or "delete"'],
  ["a prototype", '{"spec":{"__proto__":{}}}', '"__proto__" is not allowed'],
  ["too much text", `# ${"é".repeat(40_000)}`, "at most 64 KiB"],
  ["deep nesting", "[".repeat(40) + "]".repeat(40), "more than 32 levels"],
  ["nesting beyond the stack", "[".repeat(30_000) + "]".repeat(30_000), "more than 32 levels"],
  ...["[", "{", "{a: ", "- ", "? ", ": ", "a: ", "&a ["].map((opening) => [
    `${opening} that never ends`,
    opening.repeat(65_000 / opening.length),
    "line 1: nested more than 32 levels",
  ]),
  [
    "growing indentation",
    Array.from({ length: 300 }, (_, level) => `${" ".repeat(level)}a:`).join("\n"),
    "line 34: nested more than 32 levels",
  ],
  ["tiny values before the error behind them", `[${"a,".repeat(30_000)}`, "more than 10000 values"],
  ["empty items before the error behind them", `${"-\n".repeat(30_000)}]`, "line 10001: more than 10000 values"],
  ["too many tokens", "\n".repeat(60_000), "more than 50000 words, marks, spaces and line ends"],
  ["a text that aliases multiply", `[&a ${"a".repeat(30_000)}${", *a".repeat(40)}]`, "more than 1048576 characters"],
  ["an alias inside its anchor", "spec: &s { a: *s }", "more than 32 levels"],
  ["a mapping merged into itself", "spec: &s { <<: *s }", "more than 32 levels"],
  ["aliases that multiply", doubling((alias) => `[${alias}, ${alias}]`), "more than 5000 lists and mappings"],
  ["merges that multiply", doubling((alias) => `{ <<: [${alias}, ${alias}] }`), "more than 10000 values"],
])("refuses %s", (_, text, cause) => {
  expect(() => parsePodPatch(text)).toThrow(cause);
});

test("brackets and dashes in quotes, comments and block scalars are text", () => {
  const text = "[{- ? ,".repeat(1500);
  const patch = `# ${text}\nspec:\n  a: "${text}"\n  b: '${text}'\n  c: |-\n    ${text}\n  d: x${text}`;
  expect(parsePodPatch(patch)).toEqual({ spec: { a: text, b: text, c: text, d: `x${text}` } });
});

test("a patch may be nested as deep as the limit says", () => {
  const nested = (levels: number) => `spec: ${"{ a: ".repeat(levels - 1)}1${" }".repeat(levels - 1)}`;
  expect(parsePodPatch(nested(32))).toHaveProperty(`spec${".a".repeat(31)}`, 1);
  expect(() => parsePodPatch(nested(33))).toThrow("more than 32 levels");
});

test("a patch is parsed once while it is in use, and then forgotten", () => {
  const first = parsePodPatch("spec: { priority: 0 }");
  expect(parsePodPatch("spec: { priority: 0 }")).toBe(first);
  for (let priority = 1; priority <= 32; priority++) parsePodPatch(`spec: { priority: ${priority} }`);
  expect(parsePodPatch("spec: { priority: 0 }")).not.toBe(first);
});

test("JSON and YAML give the same patch", () => {
  const scalar = fc.oneof(fc.string(), fc.integer(), fc.boolean(), fc.constant(null));
  const fields = fc.dictionary(fc.stringMatching(/^x[a-z]{0,5}$/), fc.oneof(scalar, fc.array(scalar)));
  const property = fc.property(fields, (spec) => {
    expect(parsePodPatch(JSON.stringify({ spec }))).toEqual({ spec });
    expect(parsePodPatch(stringify({ spec }, { version: "1.1" }))).toEqual({ spec });
  });
  fc.assert(property, { seed: 1 });
});
