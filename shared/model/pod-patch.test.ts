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
  ["an alias inside its anchor", "spec: &s { a: *s }", "more than 32 levels"],
  ["a mapping merged into itself", "spec: &s { <<: *s }", "more than 32 levels"],
  ["aliases that multiply", doubling((alias) => `[${alias}, ${alias}]`), "more than 10000 values"],
  ["merges that multiply", doubling((alias) => `{ <<: [${alias}, ${alias}] }`), "more than 10000 values"],
])("refuses %s", (_, text, cause) => {
  expect(() => parsePodPatch(text)).toThrow(cause);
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
