import { expect, test } from "vitest";
import { nestingProblem } from "./nesting.ts";

const nested = (pairs: number): unknown => JSON.parse(`${'{"a":['.repeat(pairs)}${"]}".repeat(pairs)}`);

test("500 levels pass, and any more are refused, however many", () => {
  expect(nestingProblem(nested(250))).toBeUndefined();
  for (const value of [[nested(250)], nested(100_000)]) expect(nestingProblem(value)).toMatch(/more than 500 levels/);
});
