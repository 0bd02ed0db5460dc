import fc from "fast-check";
import { expect, test } from "vitest";
import { failureFrame, SpdyWatch } from "./spdy-watch.ts";

function frame(head: number, text: string): Buffer {
  const header = Buffer.alloc(8);
  header.writeUInt32BE(head);
  header.writeUInt32BE(text.length, 4);
  return Buffer.concat([header, Buffer.from(text)]);
}

const [PING, OUTPUT, RESULT] = [frame(0x8003_0006, "ping"), frame(3, "some output"), frame(1, '{"status":"Success"}')];

test("however the bytes are split or cut off, only whole frames pass, and the result counts only when whole", () => {
  const frames = [PING, OUTPUT, frame(1, ""), RESULT];
  const bytes = Buffer.concat(frames);
  fc.assert(
    fc.property(fc.nat(bytes.length), fc.integer({ min: 1, max: 30 }), (cut, step) => {
      const watch = new SpdyWatch();
      const passed: Buffer[] = [];
      for (let at = 0; at < cut; at += step)
        passed.push(watch.wholeFrames(bytes.subarray(at, Math.min(at + step, cut))));
      const whole = frames.filter((_, index) => Buffer.concat(frames.slice(0, index + 1)).length <= cut);
      expect(Buffer.concat(passed)).toEqual(Buffer.concat(whole));
      expect(watch.sawResult).toBe(cut === bytes.length);
    }),
  );
});

test("a failure is one whole frame on the result's stream", () => {
  const [watch, failure] = [new SpdyWatch(), failureFrame("é")];
  expect([watch.wholeFrames(failure), watch.sawResult]).toEqual([failure, true]);
  expect(JSON.parse(failure.toString("utf8", 8))).toMatchObject({ status: "Failure", message: "é" });
});
