/** Each request in flight takes a connection. */
export const MOST_IN_FLIGHT = 64;
/** After this long without push-back, the limit returns to the most. */
const CALM_MS = 30_000;
const FLOOR = 2;

/**
 * Bounds the requests in flight as TCP does its packets: halved at each push-back, and one more after each full round.
 * Those that wait are grouped in flows, which take turns, so that one flow's burst holds up no other.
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
   * Queues for a place, after `tryEnter` has failed. Either way, `leave` gives the place back.
   * The function that it returns leaves the queue, or gives the place back if that has come meanwhile.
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
    const calm = this.#flows.size === 0 && performance.now() - this.#pushedBackAt > CALM_MS;
    this.#limit = calm ? MOST_IN_FLIGHT : Math.min(MOST_IN_FLIGHT, this.#limit + 1 / this.#limit);
  }

  pushedBack(round: number): void {
    this.#pushedBackAt = performance.now();
    if (round !== this.round) return;
    this.round++;
    this.#limit = Math.max(FLOOR, Math.min(this.#limit, this.#inFlight) / 2);
  }
}
