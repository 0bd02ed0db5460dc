import { setTimeout as sleep } from "node:timers/promises";
import { type Truthy, waitFor } from "../../infra/lab/mod.ts";

/** Resolves with the probe's first truthy answer. If time runs out, the error quotes what the probe last threw. */
export function until<T>(what: string, probe: () => T | Promise<T>, timeoutMs = 30_000): Promise<Truthy<T>> {
  return waitFor(what, probe, { timeoutMs });
}

/** Fails as soon as the probe throws or answers falsely, and passes if it never does for that long. */
export async function stays(what: string, probe: () => unknown, forMs = 2000): Promise<void> {
  const started = performance.now();
  let elapsed = 0;
  while (elapsed < forMs) {
    elapsed = performance.now() - started;
    if (!(await probe())) throw new Error(`after ${Math.round(elapsed)} ms it is no longer true that ${what}`);
    await sleep(100);
  }
}
