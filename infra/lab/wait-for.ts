import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../shared/diagnostics/mod.ts";

export interface WaitOptions {
  timeoutMs?: number;
  signal?: AbortSignal;
}

export type Truthy<T> = Exclude<T, undefined | null | false | 0 | "">;

const POLL_MS = 100;

/** Asks `probe` until its answer is truthy, and returns that answer. A probe that throws is asked again. */
export async function waitFor<T>(
  what: string,
  probe: () => T | Promise<T>,
  { timeoutMs = 60_000, signal }: WaitOptions = {},
): Promise<Truthy<T>> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    signal?.throwIfAborted();
    let detail = "";
    try {
      const answer = await probe();
      if (answer) return answer as Truthy<T>;
    } catch (error) {
      detail = `: ${messageOf(error)}`;
    }
    if (performance.now() > deadline)
      throw new Error(`gave up after ${timeoutMs / 1000} s waiting until ${what}${detail}`);
    await sleep(POLL_MS);
  }
}
