import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonObjects } from "./json-objects.ts";

async function read(text: string, chunkSize = 7) {
  async function* chunks() {
    for (let at = 0; at < text.length; at += chunkSize) yield text.slice(at, at + chunkSize);
  }
  const found = [];
  for await (const each of jsonObjects(chunks())) found.push(each);
  return found;
}

const LAYOUTS = [
  (values: object[]) => values.map((value) => `${JSON.stringify(value)}\n`).join(""),
  (values: object[]) => `\ufeff${values.map((value) => JSON.stringify(value)).join("\r\n \r\n")}`,
  (values: object[]) => values.map((value) => JSON.stringify(value, undefined, 2)).join("\n"),
  (values: object[]) => JSON.stringify(values),
  (values: object[]) => values.map((value) => `\ufeff${JSON.stringify([value])}`).join(""),
  (values: object[]) => JSON.stringify(values, undefined, "\t"),
];

test("every layout gives the same objects, wherever its chunks end", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })), { maxLength: 4 }),
      fc.constantFrom(...LAYOUTS),
      fc.integer({ min: 1, max: 300 }),
      async (values, layOut, chunkSize) => {
        const found = await read(layOut(values), chunkSize);
        expect(JSON.stringify(found.map(({ value }) => value))).toBe(JSON.stringify(values));
      },
    ),
  ));

test("strings keep their braces, emoji and byte order marks", async () => {
  const value = { text: '}\ufeff{"\\ 🚢\ud800' };
  expect(await read(JSON.stringify(value), 1)).toEqual([{ value, line: 1 }]);
});

test.for([
  ["words", "{}\n\nhello\n{}"],
  ["a cut string", '{}\r\n\r\n{"a":"b\r\n{}'],
  ["a cut object", '{\n}\n{"a":1\n{}\n{}\n'],
  ["a missing value", '[{},\n{},\n{"a":}]'],
  ["an open array", "{}\n\n[{},\n{}"],
])("%s is reported at its line", async ([, text]) => {
  await expect(read(text)).rejects.toMatchObject({ line: 3 });
});

test("an object may take 16 MiB, in however many chunks, and no more", async () => {
  const longest = JSON.stringify({ a: "x".repeat(16 * 2 ** 20 - 8) });
  expect((await read(`${longest}\n{}`, 1024)).map(({ line }) => line)).toEqual([1, 2]);
  await expect(read(`{ ${longest.slice(1)}`, 65_536)).rejects.toThrow("does not end within 16 MiB");
});
