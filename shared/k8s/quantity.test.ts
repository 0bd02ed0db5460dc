import fc from "fast-check";
import { expect, test } from "vitest";
import { formatQuantity, parseQuantity, QUANTITY_UNIT } from "./quantity.ts";

test.each([
  ["1", QUANTITY_UNIT],
  ["+.5", QUANTITY_UNIT / 2n],
  ["-100m", -QUANTITY_UNIT / 10n],
  ["1.5Ki", 1536n * QUANTITY_UNIT],
  ["1E", 10n ** 18n * QUANTITY_UNIT],
  ["1E3", 1000n * QUANTITY_UNIT],
  ["9007199254740993", 9007199254740993n * QUANTITY_UNIT],
  ["0.1n", 1n],
  ["1e-999999999", 1n],
  ["1e999999999", (2n ** 63n - 1n) * QUANTITY_UNIT],
])("reads %s", (text, amount) => {
  expect(parseQuantity(text)).toBe(amount);
});

test("a quantity of a million digits is exact, and still rounds up", () => {
  const zeros = "0".repeat(1_000_000);
  expect(parseQuantity(`${zeros}2.${zeros}Ki`)).toBe(2048n * QUANTITY_UNIT);
  expect(parseQuantity(`2.${zeros}1`)).toBe(2n * QUANTITY_UNIT + 1n);
  expect(parseQuantity(`3${zeros}e-1000000`)).toBe(3n * QUANTITY_UNIT);
  expect(parseQuantity(`0.${zeros}4e1000001`)).toBe(4n * QUANTITY_UNIT);
  expect(parseQuantity(`1${zeros}`)).toBe((2n ** 63n - 1n) * QUANTITY_UNIT);
});

test.each(["", "Mi", "1K", "1MB", "1 Gi", "1.2.3", "1e", "1e3Mi", "0x10"])("refuses %j", (text) => {
  expect(() => parseQuantity(text)).toThrow("is not a quantity");
});

test.each([
  ["3000m", "8", "3"],
  ["1.5", "8", "1500m"],
  ["2000", "110", "2k"],
  ["1.5Gi", "1Ki", "1536Mi"],
  ["1Ki", "1G", "1024"],
  ["2000", "1Gi", "2k"],
  ["0.5", "1Gi", "500m"],
  ["12M", "1e3", "12e6"],
  ["12", "1e3", "12"],
  ["12M", "1E", "12M"],
  ["0Gi", "1Gi", "0"],
])("formats %s like %s as %s", (text, like, canonical) => {
  expect(formatQuantity(parseQuantity(text), like)).toBe(canonical);
});

test("formatting is exact, and a second round changes nothing", () => {
  const scale = fc.constantFrom(1n, 10n ** 6n, QUANTITY_UNIT, 1000n * QUANTITY_UNIT, 2n ** 20n * QUANTITY_UNIT);
  const property = fc.property(fc.integer(), scale, fc.constantFrom("1", "1Gi", "1e3"), (count, unit, like) => {
    const amount = BigInt(count) * unit;
    const text = formatQuantity(amount, like);
    expect(parseQuantity(text)).toBe(amount);
    expect(formatQuantity(amount, text)).toBe(text);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
