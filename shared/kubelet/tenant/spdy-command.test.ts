import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { SpdyCommand } from "./spdy-command.ts";

function frame(head: number, text: string): Buffer {
  const header = Buffer.alloc(8);
  header.writeUInt32BE(head);
  header.writeUInt32BE(text.length, 4);
  return Buffer.concat([header, Buffer.from(text)]);
}

const PING = frame(0x8003_0006, "\0\0\0\x01");
const OUTPUT = frame(3, "output");
const RESULT = frame(1, '{"status":"Success"}');

function command(protocol = "v4.channel.k8s.io") {
  const answers: Buffer[] = [];
  return { answers, spdy: new SpdyCommand({ protocol, answer: (each) => answers.push(each) }) };
}

test("however the output is split or cut off, the caller gets whole frames, and a result", async () => {
  const frames = [PING, OUTPUT, frame(1, ""), RESULT];
  const bytes = Buffer.concat(frames);
  await fc.assert(
    fc.asyncProperty(fc.nat(bytes.length), fc.integer({ min: 1, max: 30 }), async (cut, step) => {
      const chunks: Buffer[] = [];
      for (let at = 0; at < cut; at += step) chunks.push(bytes.subarray(at, Math.min(at + step, cut)));
      const passed = await buffer(command().spdy.toCaller(Readable.from(chunks)));
      const whole = Buffer.concat(frames.filter((_, index) => Buffer.concat(frames.slice(0, index + 1)).length <= cut));
      expect(passed.subarray(0, whole.length)).toEqual(whole);
      const added = passed.toString("utf8", whole.length + 8);
      expect(added && JSON.parse(added).status).toBe(cut < bytes.length ? "Failure" : "");
    }),
  );
});

test("an old protocol tells a success by silence, so only a broken stream is a failure", async () => {
  async function* broken(): AsyncGenerator<Buffer> {
    yield OUTPUT;
    throw new Error("the bus is lost");
  }
  expect(await buffer(command("v3.channel.k8s.io").spdy.toCaller(Readable.from([OUTPUT])))).toEqual(OUTPUT);
  expect(String(await buffer(command("v3.channel.k8s.io").spdy.toCaller(broken())))).toContain("the bus is lost");
});

test("a ping reaches the host only when no output is on its way", async () => {
  const { spdy, answers } = command();
  const toHost = (...frames: Buffer[]) => buffer(spdy.toHost(Readable.from(frames)));
  expect(await toHost(PING)).toEqual(PING);

  const output = spdy.toCaller(Readable.from([OUTPUT, RESULT]));
  await output.next();
  expect(await toHost(PING, OUTPUT, PING)).toEqual(OUTPUT);
  expect(answers).toEqual([PING, PING]);

  await buffer(output);
  expect(await toHost(PING, PING)).toEqual(PING);
});

test("bytes that are no SPDY are neither held back nor added to", async () => {
  const chunks = [Buffer.from("hi"), OUTPUT.subarray(0, 5)];
  expect(await buffer(command().spdy.toHost(Readable.from(chunks)))).toEqual(Buffer.concat(chunks));
  expect(await buffer(command().spdy.toCaller(Readable.from(chunks)))).toEqual(Buffer.concat(chunks));
});
