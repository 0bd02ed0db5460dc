/** After this long without push-back, the limit is forgotten. */
const CALM_MS = 30_000;
const FLOOR = 2;

/** Bounds the requests in flight as TCP does its packets: halved at each push-back, and one more after each full round. */
export class Throttle {
  /** Counts the decreases. Requests that set out together are refused together, and must halve the limit only once. */
  round = 0;
  #limit = Number.POSITIVE_INFINITY;
  #inFlight = 0;
  #pushedBackAt = 0;
  readonly #waiting = new Set<() => void>();

  tryEnter(urgent = false): boolean {
    if (!urgent && this.#inFlight + 1 > this.#limit) return false;
    this.#inFlight++;
    return true;
  }

  /** Queues for a place, after `tryEnter` has failed. Either way, `leave` gives the place back. */
  wait(): Promise<void> {
    return new Promise((resolve) => this.#waiting.add(resolve));
  }

  leave(): void {
    this.#inFlight--;
    if (this.#waiting.size === 0) return;
    for (const admit of this.#waiting) {
      if (!this.tryEnter()) break;
      this.#waiting.delete(admit);
      admit();
    }
  }

  accepted(): void {
    if (this.#limit === Number.POSITIVE_INFINITY) return;
    const calm = this.#waiting.size === 0 && performance.now() - this.#pushedBackAt > CALM_MS;
    this.#limit = calm ? Number.POSITIVE_INFINITY : this.#limit + 1 / this.#limit;
  }

  pushedBack(round: number): void {
    this.#pushedBackAt = performance.now();
    if (round !== this.round) return;
    this.round++;
    this.#limit = Math.max(FLOOR, Math.min(this.#limit, this.#inFlight) / 2);
  }
}
