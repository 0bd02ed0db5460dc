import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import type { Logger } from "../diagnostics/mod.ts";
import type { KubeClient } from "../kube/mod.ts";
import { TIMERS } from "../policy/mod.ts";
import { Probe } from "./probe.ts";

beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

/** A probe at this slowdown, of a cluster that may answer other requests every second. */
function probing(slowdown: number, isBusy: boolean) {
  let heardAt = 0;
  const askedAt: number[] = [];
  const client = {
    faults: 0,
    get silentForMs() {
      return isBusy ? 1000 : performance.now() - heardAt;
    },
    async id() {
      heardAt = performance.now();
      askedAt.push(heardAt);
      return "id";
    },
  };
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const probe = new Probe(client as KubeClient, () => slowdown * TIMERS.probeMs, {} as Logger);
  void probe.run(() => {}, stop.signal);
  const hear = () => {
    heardAt = performance.now();
  };
  return { client, askedAt, hear, probe };
}

test.each([
  { slowdown: 1, isBusy: true, longestGapMs: 4500 },
  { slowdown: 5, isBusy: false, longestGapMs: 24_000 },
  { slowdown: 5, isBusy: true, longestGapMs: 85_000 },
])(
  "at $slowdown times the period, a cluster (busy: $isBusy) is asked every $longestGapMs ms at least",
  async (each) => {
    const { askedAt } = probing(each.slowdown, each.isBusy);
    await vi.advanceTimersByTimeAsync(300_000);
    const longest = Math.max(...askedAt.slice(1).map((at, index) => at - (askedAt[index] ?? 0)));
    expect(longest).toBeLessThanOrEqual(each.longestGapMs);
    expect(longest).toBeGreaterThan(each.longestGapMs / 2);
  },
);

test("after a fault, other answers no longer stand in for the question", async () => {
  const { client, askedAt } = probing(5, true);
  await vi.advanceTimersByTimeAsync(25_000);
  expect(askedAt).toHaveLength(1);
  client.faults++;
  await vi.advanceTimersByTimeAsync(20_000);
  expect(askedAt).toHaveLength(2);
});

test.each([2, 3, 4, 5])("at %i times the period, a cluster that answers never counts as silent", async (slowdown) => {
  const { probe, hear } = probing(slowdown, false);
  for (let second = 1; second < 600; second++) {
    await vi.advanceTimersByTimeAsync(1000);
    expect(probe.isAnswering, `after ${second} s`).toBe(true);
    if (second % 37 === 0) hear();
  }
});

test("at the slowest pace, the renewals of leases stand in for most questions", async () => {
  const { askedAt, hear } = probing(5, false);
  setInterval(hear, TIMERS.leaseRenewalMs);
  await vi.advanceTimersByTimeAsync(600_000);
  expect(askedAt.length).toBeLessThanOrEqual(10);
});
