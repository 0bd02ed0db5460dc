import { expect, onTestFinished, test, vi } from "vitest";
import { Throttle } from "./throttle.ts";

/** How many requests an idle throttle lets in, up to a thousand. */
function room(throttle: Throttle): number {
  let entered = 0;
  while (entered < 1000 && throttle.tryEnter()) entered++;
  for (let left = 0; left < entered; left++) throttle.leave();
  return entered;
}

function refusedAt(inFlight: number): Throttle {
  const throttle = new Throttle();
  const { round } = throttle;
  for (let entered = 0; entered < inFlight; entered++) throttle.tryEnter();
  for (let refused = 0; refused < inFlight; refused++) {
    throttle.pushedBack(round);
    throttle.leave();
  }
  return throttle;
}

test("the limit is 64 until the server pushes back, and one volley of refusals halves it once", () => {
  expect(room(new Throttle())).toBe(64);
  expect(room(refusedAt(40))).toBe(20);
});

test("a round of successes makes room for one more, and a calm spell restores the limit", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const throttle = refusedAt(40);
  for (let success = 0; success < 21; success++) throttle.accepted();
  expect(room(throttle)).toBe(21);
  vi.advanceTimersByTime(31_000);
  throttle.accepted();
  expect(room(throttle)).toBe(64);
});

test("flows take turns, and one that withdraws loses no place", () => {
  const throttle = refusedAt(4);
  expect([throttle.tryEnter(), throttle.tryEnter(), throttle.tryEnter()]).toEqual([true, true, false]);
  const admitted: string[] = [];
  const queue = (name: string) => throttle.wait(name.charAt(0), () => admitted.push(name));
  const withdrawFirst = queue("a1");
  for (const name of ["a2", "a3", "b1", "b2"]) queue(name);
  queue("c1")();
  throttle.leave();
  withdrawFirst();
  for (let left = 0; left < 5; left++) throttle.leave();
  expect(admitted).toEqual(["a1", "b1", "a2", "b2", "a3"]);
  expect(room(throttle)).toBe(2);
});
