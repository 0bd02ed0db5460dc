import { TIMERS } from "../policy/mod.ts";

/** Handles changed keys in rounds: each key at most once a round, with a gap after each. */
export class Rounds {
  readonly #gapMs: (count: number) => number;
  readonly #handle: (key: string) => void;
  readonly #changed = new Set<string>();
  #isRunning = false;

  constructor(gapMs: (count: number) => number, handle: (key: string) => void) {
    this.#gapMs = gapMs;
    this.#handle = handle;
  }

  add(key: string): void {
    this.#changed.add(key);
    if (!this.#isRunning) void this.#run();
  }

  async #run(): Promise<void> {
    this.#isRunning = true;
    while (this.#changed.size > 0) {
      const round = [...this.#changed];
      const gapMs = this.#gapMs(round.length);
      for (const key of round) {
        this.#changed.delete(key);
        this.#handle(key);
        await rest(gapMs);
      }
      await rest(Math.max(0, TIMERS.shortestRoundMs - gapMs * round.length));
    }
    this.#isRunning = false;
  }
}

/** A wait that does not keep the process alive. */
function rest(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds).unref());
}
