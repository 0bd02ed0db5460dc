import fc from "fast-check";
import { expect, test } from "vitest";
import type { Toleration } from "./objects.ts";
import { parseTaint, parseToleration, TAINT_EFFECTS, tolerates } from "./taints.ts";

test.each([
  ["gpu", { key: "gpu", operator: "Exists" }],
  ["gpu:NoExecute", { key: "gpu", operator: "Exists", effect: "NoExecute" }],
  ["gpu=", { key: "gpu", operator: "Equal" }],
  ["a.io/gpu=t4:NoSchedule", { key: "a.io/gpu", operator: "Equal", value: "t4", effect: "NoSchedule" }],
])("reads the toleration %s", (text, toleration) => {
  expect(parseToleration(text)).toStrictEqual(toleration);
});

test.each([
  ["gpu=t4", "has no effect"],
  ["gpu:NoShedule", 'unknown effect "NoShedule"; did you mean "NoSchedule"?'],
  ["gpu:noexecute", 'did you mean "NoExecute"?'],
  ["gpu:", "expected one of NoSchedule, PreferNoSchedule, NoExecute"],
  ["=t4:NoSchedule", "not a valid key"],
  ["a=b=c:NoSchedule", "not a valid value"],
])("refuses the taint %s", (text, cause) => {
  expect(() => parseTaint(text)).toThrow(cause);
});

test.each<[Toleration, boolean]>([
  [{ operator: "Exists" }, true],
  [{ operator: "Exists", effect: "NoExecute" }, false],
  [{ key: "gpu", operator: "Exists" }, true],
  [{ key: "cpu", operator: "Exists" }, false],
  [{ key: "gpu", value: "t4" }, true],
  [{ key: "gpu", operator: "", value: "t4", effect: "" }, true],
  [{ key: "gpu", operator: "Equal" }, false],
  [{ key: "gpu", operator: "Near", value: "t4" }, false],
])("%j tolerates gpu=t4:NoSchedule: %s", (toleration, expected) => {
  expect(tolerates(toleration, parseTaint("gpu=t4:NoSchedule"))).toBe(expected);
});

test("a toleration written in full tolerates exactly the taint of the same text", () => {
  const text = fc
    .tuple(fc.constantFrom("a", "x.io/a"), fc.constantFrom("", "b", "c"), fc.constantFrom(...TAINT_EFFECTS))
    .map(([key, value, effect]) => `${key}=${value}:${effect}`);
  const property = fc.property(text, text, (one, other) => {
    expect(tolerates(parseToleration(one), parseTaint(other))).toBe(one === other);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
