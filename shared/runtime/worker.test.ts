import { beforeEach, expect, test, vi } from "vitest";
import { named, WIDGET } from "../../test/support/pipeline.ts";
import { sampleLink } from "../../test/support/samples.ts";
import { ApiError } from "../k8s/mod.ts";
import { linkLane, subjectOf, virtualKind } from "../protocol/mod.ts";
import type { Context } from "../sdk/mod.ts";
import { MemoryLink } from "../testing/memory-link.ts";
import { Worker } from "./worker.ts";

const RECEIPT = virtualKind("Receipt");
const widget = (name, spec = {}) => ({ ...WIDGET, metadata: { namespace: "shop", name }, spec });

beforeEach(() => {
  vi.useFakeTimers();
  return () => vi.useRealTimers();
});

/** A worker of a function that Widgets wake. `answers` has how each delivery was answered. */
function setUp(definition, settings = {}) {
  const fn = { ...named("f", { on: [{ side: "tenant", ...WIDGET }], writes: "host", ...definition }), ...settings };
  const memory = new MemoryLink(sampleLink(), [fn], () => new Date());
  const environment = memory.environmentFor(memory.instances[0]);
  const watchers = new Set();
  environment.state(linkLane(sampleLink(), "host")).watch = (_kind, onChange) => {
    watchers.add(onChange);
    return () => watchers.delete(onChange);
  };
  const worker = new Worker(environment);
  const answers = [];
  const store = (object) => {
    const [{ lane, event }] = memory.put("tenant", object);
    const stored = environment.state(lane).peek(subjectOf(lane, object, object.metadata));
    const ack = { ack: () => answers.push("ack"), again: (delayMs) => answers.push(delayMs) };
    return () => worker.receive(lane, stored, event, ack);
  };
  const deliver = async (...objects) => {
    for (const object of objects) store(object)();
    await vi.advanceTimersByTimeAsync(0);
  };
  const announce = async (name) => {
    for (const onChange of watchers) onChange(subjectOf(linkLane(sampleLink(), "host"), RECEIPT, { name }));
    await vi.advanceTimersByTimeAsync(0);
  };
  return { worker, answers, store, deliver, announce, watchers };
}

test.each([
  ["nothing", () => undefined, "ack"],
  ["something odd", () => 42, "ack"],
  ["a timer", () => ({ againInMs: 7000 }), 7000],
  ["a timer past what NATS can count", () => ({ againInMs: Number.MAX_SAFE_INTEGER }), 24 * 86_400_000],
  [
    "a server's Retry-After",
    () => Promise.reject(Object.assign(new ApiError(429, "", ""), { retryAfterMs: 9000 })),
    9000,
  ],
])("a handler that gives %s", async (_what, handle, answer) => {
  const { answers, deliver } = setUp({ handle });
  await deliver(widget("a"));
  expect(answers).toEqual([answer]);
});

test("failures back off, are listed, and are forgotten with a success", async () => {
  const handle = vi.fn().mockRejectedValue(new Error("no paint"));
  const { worker, answers, deliver } = setUp({ handle });
  for (let attempt = 0; attempt < 3; attempt++) await deliver(widget("a"));
  expect(answers.map((delayMs) => Math.ceil(delayMs / 250))).toEqual([1, 2, 4]);
  expect(worker.retries.list()).toMatchObject([{ key: "shop/a", kind: "failing", message: "no paint", attempts: 3 }]);
  handle.mockResolvedValue(undefined);
  await deliver(widget("a"));
  expect(worker.retries.list()).toEqual([]);
});

test("a call that hangs fails at its timeout, and may write no more", async () => {
  let late: Context;
  const handle = (_event, context) => {
    late = context;
    return new Promise(() => {});
  };
  const { worker, deliver } = setUp({ handle }, { timeoutMs: 1000 });
  await deliver(widget("a"));
  await vi.advanceTimersByTimeAsync(1000);
  expect(worker.retries.list()).toMatchObject([{ message: "it did not finish within 1 s" }]);
  await expect(late.target.create(widget("a"))).rejects.toThrow("the call is over");
});

test.each([
  ["newest", [3]],
  ["every", [1, 2, 3]],
])("with delivery %s, three events of one object that wait together", async (delivery, seen) => {
  const sizes = [];
  const { answers, deliver } = setUp({ delivery, handle: ({ data }) => sizes.push(data.spec.size) });
  await deliver(...[1, 2, 3].map((size) => widget("a", { size })));
  expect(sizes).toEqual(seen);
  expect(answers).toEqual(["ack", "ack", "ack"]);
});

test("a late event does not have the last word", async () => {
  const sizes = [];
  const { store } = setUp({ handle: ({ data }) => sizes.push(data.spec.size) });
  const deliverOlder = store(widget("a", { size: 1 }));
  store(widget("a", { size: 2 }));
  deliverOlder();
  await vi.advanceTimersByTimeAsync(0);
  expect(sizes).toEqual([1, 2]);
});

test("a trigger's own keys decide, and the event comes again when the first of them needs it", async () => {
  const on = [{ side: "tenant", ...WIDGET, keys: () => ["9000", "2000", "9000"] }];
  const handle = vi.fn((_event, { key }) => ({ againInMs: Number(key) }));
  const { answers, deliver } = setUp({ on, keys: () => ["unused"], handle });
  await deliver(widget("a"));
  expect(handle).toHaveBeenCalledTimes(2);
  expect(answers).toEqual([2000]);
});

test("no more keys run than its concurrency, and a stop hands back the rest", async () => {
  const handle = vi.fn(() => new Promise((resolve) => setTimeout(resolve, 100)));
  const { worker, answers, deliver } = setUp({ handle }, { concurrency: 2 });
  await deliver(widget("a"), widget("b"), widget("c"));
  await Promise.all([worker.stop(), vi.advanceTimersByTimeAsync(100)]);
  expect(handle).toHaveBeenCalledTimes(2);
  expect(answers).toEqual([0, "ack", "ack"]);
});

test("a key that waits for an object does not poll, and only that object wakes it", async () => {
  const handle = vi.fn(() => ({ waitingFor: "a receipt", until: { kind: RECEIPT, name: { name: "mine" } } }));
  const { worker, answers, deliver, announce, watchers } = setUp({ handle });
  await deliver(widget("a"));
  // The watch has begun only after the first call, which may have missed the change.
  expect(handle).toHaveBeenCalledTimes(2);
  expect(answers).toEqual([5000]);
  await announce("another's");
  await vi.advanceTimersByTimeAsync(4000);
  expect(handle).toHaveBeenCalledTimes(2);
  handle.mockReturnValueOnce({ waitingFor: "something else" }).mockReturnValue(undefined);
  await announce("mine");
  expect(handle).toHaveBeenCalledTimes(3);
  await vi.advanceTimersByTimeAsync(100);
  expect(handle).toHaveBeenCalledTimes(4);
  await worker.stop();
  expect(watchers.size).toBe(0);
});

test("a change during the call wakes the key at once", async () => {
  const waiting = { waitingFor: "a receipt", until: { kind: RECEIPT, name: { name: "mine" } } };
  const handle = vi.fn(() => waiting);
  const { deliver, watchers } = setUp({ handle });
  await deliver(widget("a"));
  handle.mockClear().mockImplementationOnce(() => {
    for (const onChange of watchers) onChange("receipt_podferry_dev_v1.=.mine");
    return waiting;
  });
  await deliver(widget("b"));
  expect(handle.mock.calls.filter(([, { key }]) => key === "shop/b")).toHaveLength(2);
});
