import { setMaxListeners } from "node:events";

/** One timer over all the steps of a request. It costs far less than an AbortSignal for each. */
export class Deadline {
  /** Stops the step that is under way. Each step sets this when it starts. */
  interrupt?: (reason: unknown) => void;
  readonly #endsAt: number;
  readonly #timer: NodeJS.Timeout;
  readonly #signal?: AbortSignal;
  #reason: unknown;

  constructor(timeoutMs: number, signal?: AbortSignal) {
    signal?.throwIfAborted();
    this.#endsAt = performance.now() + timeoutMs;
    this.#timer = setTimeout(() => this.#stop(new Error(`no answer within ${timeoutMs / 1000} s`)), timeoutMs);
    this.#signal = signal;
    if (signal) {
      setMaxListeners(0, signal);
      signal.addEventListener("abort", this.#abort);
    }
  }

  get remainingMs(): number {
    return this.#endsAt - performance.now();
  }

  throwIfPassed(): void {
    if (this.#reason !== undefined) throw this.#reason;
  }

  race<T>(step: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      step.then(resolve, reject);
      this.throwIfPassed();
      this.interrupt = reject;
    });
  }

  sleep(milliseconds: number): Promise<void> {
    let timer: NodeJS.Timeout;
    const slept = new Promise<void>((resolve) => {
      timer = setTimeout(resolve, milliseconds);
    });
    return this.race(slept).finally(() => clearTimeout(timer));
  }

  clear(): void {
    clearTimeout(this.#timer);
    this.#signal?.removeEventListener("abort", this.#abort);
  }

  readonly #abort = (): void => this.#stop(this.#signal?.reason);

  #stop(reason: unknown): void {
    this.#reason ??= reason;
    this.interrupt?.(reason);
  }
}
