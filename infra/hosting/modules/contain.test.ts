import { expect, test, vi } from "vitest";
import { CONFIG_MAP, type Context, POD, type SyncFunction } from "../../../shared/sdk/mod.ts";
import { createHarness } from "../../../shared/testing/mod.ts";
import { contain, LOOP, MOST_WRITES, SLOW_MS } from "./contain.ts";

// The clock stands still, so that a slow machine counts as many calls as a fast one.
vi.useFakeTimers({ toFake: ["performance", "setTimeout", "clearTimeout"] });

const pod = { ...POD, metadata: { namespace: "a", name: "b" } };
const note = { ...CONFIG_MAP, metadata: pod.metadata };

function writing(handle: (context: Context) => Promise<void>, more: Partial<SyncFunction> = {}) {
  const on = [{ side: "tenant", ...POD } as const];
  return createHarness(contain({ on, writes: "tenant", handle: (_, context) => handle(context), ...more }));
}

test("a call that writes without end fails", async () => {
  const harness = writing(async ({ target }) => {
    for (;;) await target.apply(note);
  });
  await expect(harness.change("tenant", pod)).rejects.toThrow(`more than ${MOST_WRITES} writes`);
});

test("a slow call is logged before its time is up", async () => {
  const harness = writing(async () => void vi.advanceTimersByTime(SLOW_MS));
  expect(JSON.stringify((await harness.change("tenant", pod)).logs)).toContain("does it hang?");
});

test.each([
  ["newest", /does it wake itself/],
  ["every", /^no end$/],
] as const)("a key that writes again and again is stopped, unless it takes every event (%s)", async (delivery, end) => {
  const harness = writing(({ target }) => target.apply(note), { delivery });
  const repeat = async (): Promise<never> => {
    for (let call = 0; call <= LOOP.calls; call++) await harness.change("tenant", pod);
    throw new Error("no end");
  };
  await expect(repeat()).rejects.toThrow(end);
});
