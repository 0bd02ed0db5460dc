import { backOff } from "../async/mod.ts";
import { TIMERS } from "../policy/mod.ts";

/** A key that fails, or that waits for something. */
export interface Retry {
  key: string;
  kind: "failing" | "waiting";
  message: string;
  attempts: number;
  since: Date;
}

/** The keys that one worker must try again. It sets their back-off, which is all that is lost with it. */
export class Retries {
  readonly #byKey = new Map<string, Retry & { at: number }>();

  /** Returns how long to wait, and whether this is news. */
  add(key: string, kind: Retry["kind"], message: string): { delayMs: number; isNews: boolean } {
    const before = this.#byKey.get(key);
    const attempts = before?.kind === kind ? before.attempts + 1 : 1;
    this.#byKey.delete(key);
    this.#forgetOld();
    this.#byKey.set(key, { key, kind, message, attempts, since: before?.since ?? new Date(), at: performance.now() });
    const firstMs = kind === "failing" ? TIMERS.firstFailureRetryMs : TIMERS.firstWaitRetryMs;
    const ceilingMs = kind === "failing" ? TIMERS.longestFailureRetryMs : TIMERS.longestWaitRetryMs;
    return { delayMs: backOff(attempts, firstMs, ceilingMs), isNews: before?.message !== message };
  }

  clear(key: string): void {
    this.#byKey.delete(key);
  }

  list(): Retry[] {
    this.#forgetOld();
    return [...this.#byKey.values()].map(({ at: _, ...retry }) => retry);
  }

  #forgetOld(): void {
    for (const [key, { at }] of this.#byKey) {
      if (performance.now() - at < TIMERS.forgetRetryMs) return;
      this.#byKey.delete(key);
    }
  }
}
