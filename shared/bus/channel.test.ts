import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { setImmediate as turn } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { TIMERS } from "../policy/mod.ts";
import { Channel, WINDOW_BYTES } from "./channel.ts";

/** Two ends on a wire that loses the frames for which `loses` says so. */
function pair(loses: (frame: Uint8Array) => boolean = () => false) {
  const bus = { connected: true, listeners: new Map<string, (frame: Uint8Array) => void>() };
  const send = (to: string, frame: Uint8Array) => {
    if (!loses(frame)) queueMicrotask(() => bus.listeners.get(to)?.(frame));
  };
  const end = (own: string, other: string) =>
    new Channel({
      get connected() {
        return bus.connected;
      },
      send: (frame) => send(other, frame),
      listen(onFrame) {
        bus.listeners.set(own, onFrame);
        return () => bus.listeners.delete(own);
      },
    });
  return { near: end("near", "far"), far: end("far", "near"), bus, send };
}

const fakePulses = () => vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
afterEach(() => vi.useRealTimers());

test("many windows' worth arrives whole, both ways at once, and then nothing listens", async () => {
  const { near, far, bus } = pair();
  const there = randomBytes(5 * WINDOW_BYTES + 1);
  const back = randomBytes(3 * WINDOW_BYTES);
  near.end(there);
  far.end(back);
  const read = async (channel: Channel) => buffer(channel.iterator({ destroyOnReturn: false }));
  const [atFar, atNear] = await Promise.all([read(far), read(near)]);
  expect([atFar.equals(there), atNear.equals(back)]).toEqual([true, true]);
  await turn();
  expect(bus.listeners.size).toBe(0);
});

test("a reader that stalls holds one window, for however long, and loses nothing", async () => {
  fakePulses();
  const { near, far } = pair();
  near.end(Buffer.alloc(10 * WINDOW_BYTES));
  await vi.advanceTimersByTimeAsync(4 * TIMERS.channelSilenceMs);
  expect(far.readableLength).toBe(WINDOW_BYTES);
  expect((await buffer(far)).length).toBe(10 * WINDOW_BYTES);
});

test.for(["first", "last"])("losing the %s data is an error, and not an end", async (lost) => {
  const { near, far } = pair((frame) => Buffer.from(frame).includes(lost));
  near.write("first");
  near.end("last");
  await expect(buffer(far)).rejects.toThrow("part of the stream was lost");
});

test("a hang-up frees the other end", async () => {
  const { near, far, bus } = pair();
  near.destroy();
  expect((await once(far, "error"))[0].message).toBe("the other side hung up");
  expect(bus.listeners.size).toBe(0);
});

test("a silent peer, or a lost bus, ends it with an error", async () => {
  fakePulses();
  const silent = pair(() => true);
  const cut = pair();
  cut.bus.connected = false;
  await vi.advanceTimersByTimeAsync(TIMERS.channelSilenceMs / 2);
  expect([silent.near.destroyed, cut.near.errored?.message]).toEqual([false, "the connection to NATS is lost"]);
  await vi.advanceTimersByTimeAsync(TIMERS.channelSilenceMs);
  expect(silent.near.errored?.message).toContain("fallen silent");
});

test.for([
  [Buffer.from("?"), "malformed"],
  [Buffer.concat([Buffer.from([1]), Buffer.alloc(12 + WINDOW_BYTES + 1)]), "more than it was allowed"],
] as const)("a frame that breaks the rules ends it (%#)", async ([frame, problem]) => {
  const { far, send } = pair();
  send("far", frame);
  await expect(buffer(far)).rejects.toThrow(problem);
});
