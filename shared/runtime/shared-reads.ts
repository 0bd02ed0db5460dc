const MOST_KEPT = 256;

/**
 * Lets the calls of a burst share their reads of what surrounds them, such as one namespace for a thousand pods. A
 * call takes only a read that began after its event had come, which is as good as one that it had made at once.
 */
export class SharedReads {
  readonly #reads = new Map<string, { beganAt: number; result: Promise<unknown> }>();
  #clock = 0;

  /** Advances the clock for an event that has come, and returns its time. */
  tick(): number {
    return ++this.#clock;
  }

  since<T>(cameAt: number, key: string, read: () => Promise<T>): Promise<T> {
    const known = this.#reads.get(key);
    if (known && known.beganAt >= cameAt) return known.result as Promise<T>;
    if (this.#reads.size >= MOST_KEPT) this.#reads.clear();
    const result = read();
    this.#reads.set(key, { beganAt: this.#clock, result });
    return result;
  }
}
