import { expect, test } from "vitest";
import { SharedReads } from "./shared-reads.ts";

test("a read is shared with those whose event came before it began, and with no later one", async () => {
  const reads = new SharedReads();
  let count = 0;
  const read = (moment: number, key = "a") => reads.since(moment, key, async () => ++count);
  const first = reads.tick();
  const second = reads.tick();
  expect([await read(first), await read(second), await read(second, "b")]).toEqual([1, 1, 2]);
  expect([await read(reads.tick()), await read(first)]).toEqual([3, 3]);
});
