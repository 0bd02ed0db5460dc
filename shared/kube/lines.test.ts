import fc from "fast-check";
import { expect, test } from "vitest";
import { splitLines } from "./lines.ts";

test("lines come out whole, wherever the chunks are cut", () => {
  const line = fc.string({ unit: "grapheme", minLength: 1 }).filter((text) => !text.includes("\n"));
  fc.assert(
    fc.property(fc.array(line), fc.integer({ min: 1, max: 40 }), (lines, size) => {
      const bytes = Buffer.from(`${lines.join("\n")}\nunfinished`);
      const seen: string[] = [];
      const onChunk = splitLines((text) => seen.push(text));
      for (let start = 0; start < bytes.length; start += size) onChunk(bytes.subarray(start, start + size));
      expect(seen).toEqual(lines);
    }),
  );
});
