import fc from "fast-check";
import { expect, test } from "vitest";
import { formatDuration, parseDuration } from "./duration.ts";

test.each([
  ["0", 0],
  ["250ms", 250],
  ["1h30m", 5_400_000],
  ["1.1h", 3_960_000],
  [".5s", 500],
  ["2d", 172_800_000],
  ["1500µs", 1.5],
  ["-2m", -120_000],
])("reads %s", (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test.each(["", "120", "m", "1h30", "2 m", "2min", "1h-2m", "1e3s"])("refuses %j", (text) => {
  expect(() => parseDuration(text)).toThrow("is not a duration");
});

test("refuses what Go could not hold", () => {
  expect(() => parseDuration("200000d")).toThrow("at most 292 years");
});

test.each([
  [0.2, "0s"],
  [250, "250ms"],
  [1500, "1.5s"],
  [120_000, "2m"],
  [129_601_000, "1d12h1s"],
])("formats %d as %s", (ms, text) => {
  expect(formatDuration(ms)).toBe(text);
});

test("whole milliseconds survive formatting", () => {
  const property = fc.property(fc.integer({ min: -1e12, max: 1e12 }), (ms) => {
    expect(parseDuration(formatDuration(ms))).toBe(ms);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
