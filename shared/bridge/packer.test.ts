import fc from "fast-check";
import { expect, test } from "vitest";
import { Packer, unpack } from "./packer.ts";

test("every object's JSON comes back as it was, from a full bundle or an open one", () => {
  const value = fc.tuple(fc.string({ unit: "binary" }), fc.constantFrom("", "\ud800"), fc.nat(2000));
  const texts = fc.array(value.map(([text, odd, times]) => JSON.stringify((text + odd).repeat(times))));
  const property = fc.property(texts, (all) => {
    const packer = new Packer();
    expect(all.map((text) => packer.pack(text)).map(unpack)).toEqual(all);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test("objects that are alike take a fraction of their size", () => {
  const packer = new Packer();
  const textOf = (index: number) => JSON.stringify({ name: `pod-${index}`, spec: process.versions });
  const packed = Array.from({ length: 5000 }, (_, index) => packer.pack(textOf(index)));
  const size = [...new Set(packed.map(({ bundle }) => bundle))].reduce((sum, { content }) => sum + content.length, 0);
  expect(size).toBeLessThan((packed.length * textOf(0).length) / 8);
});
