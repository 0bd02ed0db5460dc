/** Each request in flight takes a connection. */
const MOST_IN_FLIGHT = 64;
/** After this long without a 429, the limit returns to `MOST_IN_FLIGHT`. */
const RECOVERY_MS = 30_000;
const FLOOR = 2;

/**
 * Limits the requests in flight as TCP's congestion control does: the limit is halved when the server answers 429, and
 * grows by one after a limit's worth of successes. Waiting requests are grouped in flows, which are served round-robin,
 * so that one flow's burst holds up no other.
 */
export class Throttle {
  /** Counts the decreases. Requests that set out together are refused together, and must halve the limit only once. */
  round = 0;
  #limit = MOST_IN_FLIGHT;
  #inFlight = 0;
  #pushedBackAt = 0;
  /** In the order of their turns. No flow is empty. */
  readonly #flows = new Map<string, Set<() => void>>();

  tryEnter(): boolean {
    if (this.#inFlight + 1 > this.#limit) return false;
    this.#inFlight++;
    return true;
  }

  /**
   * Queues for a seat, after `tryEnter` has failed. However a seat was taken, `leave` releases it. The returned
   * function withdraws from the queue, or releases the seat if it has been granted meanwhile.
   */
  wait(flow: string, admit: () => void): () => void {
    const waiting = this.#flows.get(flow) ?? new Set();
    this.#flows.set(flow, waiting.add(admit));
    return () => {
      if (!waiting.delete(admit)) this.leave();
      else if (waiting.size === 0) this.#flows.delete(flow);
    };
  }

  leave(): void {
    this.#inFlight--;
    for (const [flow, waiting] of this.#flows) {
      const [admit] = waiting;
      if (!admit || !this.tryEnter()) break;
      waiting.delete(admit);
      this.#flows.delete(flow);
      if (waiting.size > 0) this.#flows.set(flow, waiting);
      admit();
    }
  }

  accepted(): void {
    if (this.#limit === MOST_IN_FLIGHT) return;
    const hasRecovered = this.#flows.size === 0 && performance.now() - this.#pushedBackAt > RECOVERY_MS;
    this.#limit = hasRecovered ? MOST_IN_FLIGHT : Math.min(MOST_IN_FLIGHT, this.#limit + 1 / this.#limit);
  }

  pushedBack(round: number): void {
    this.#pushedBackAt = performance.now();
    if (round !== this.round) return;
    this.round++;
    this.#limit = Math.max(FLOOR, Math.min(this.#limit, this.#inFlight) / 2);
  }
}
