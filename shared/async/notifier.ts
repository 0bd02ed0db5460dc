import { sleeper } from "./signals.ts";

/** Lets a polling loop be hurried: it sleeps through `wait`, which a `send` cuts short. */
export class Notifier {
  readonly #wakers = new Set<() => void>();

  send(): void {
    for (const wake of this.#wakers) wake();
  }

  async wait(milliseconds: number, signal: AbortSignal): Promise<void> {
    const { woken, wake } = sleeper(milliseconds, signal);
    this.#wakers.add(wake);
    await woken;
    this.#wakers.delete(wake);
  }
}
