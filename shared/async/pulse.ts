import { linkedAbort, pause } from "./signals.ts";

/** Lets a polling loop be hurried: it sleeps through `wait`, which a `send` cuts short. */
export class Pulse {
  readonly #sleepers = new Set<AbortController>();

  send(): void {
    for (const sleeper of this.#sleepers) sleeper.abort();
  }

  async wait(milliseconds: number, signal: AbortSignal): Promise<void> {
    const sleeper = linkedAbort(signal);
    this.#sleepers.add(sleeper);
    await pause(milliseconds, sleeper.signal);
    this.#sleepers.delete(sleeper);
    sleeper.abort();
  }
}
