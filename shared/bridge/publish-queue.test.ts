import { expect, test } from "vitest";
import { PublishQueue } from "./publish-queue.ts";

function setUp() {
  const done = [];
  let chunks = 0;
  const queue = new PublishQueue({
    perform: async (subject, step) => done.push(`${subject} ${step}`),
    betweenChunks: async () => chunks++,
  });
  return { queue, done, chunks: () => chunks };
}

test("urgent subjects go at once, and the backlog only when it is released", async () => {
  const { queue, done } = setUp();
  queue.add("old", 1, true);
  queue.add("promoted", 1, true);
  queue.add("promoted", 2);
  queue.start();
  await queue.drained("promoted");
  expect(done).toEqual(["promoted 1", "promoted 2"]);
  queue.releaseBacklog();
  await queue.drained("");
  expect(done.at(-1)).toBe("old 1");
});

test("a long backlog goes in chunks", async () => {
  const { queue, done, chunks } = setUp();
  for (let index = 0; index < 600; index++) queue.add(`s${index}`, 1, true);
  queue.start();
  queue.releaseBacklog();
  await queue.drained("s");
  expect([done.length, chunks()]).toEqual([600, 2]);
});

test("while it is stuck, a subject keeps only its newest steps", async () => {
  const { queue, done } = setUp();
  for (let step = 1; step <= 100; step++) queue.add("busy", step);
  queue.start();
  await queue.drained("busy");
  expect([done.length, done.at(-1)]).toEqual([16, "busy 100"]);
});
