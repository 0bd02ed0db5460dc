/** Runs one batch at a time for each key, and a limited number of keys at once, in the order in which they came. */
export class WorkQueue<Item> {
  readonly #limit: () => number;
  readonly #merges: (one: Item, other: Item) => boolean;
  readonly #run: (key: string, batch: Item[]) => Promise<void>;
  readonly #waiting = new Map<string, Item[]>();
  readonly #running = new Map<string, Promise<void>>();

  /** `run` never rejects. */
  constructor(
    limit: () => number,
    merges: (one: Item, other: Item) => boolean,
    run: (key: string, batch: Item[]) => Promise<void>,
  ) {
    this.#limit = limit;
    this.#merges = merges;
    this.#run = run;
  }

  add(key: string, item: Item): void {
    const waiting = this.#waiting.get(key);
    if (waiting) waiting.push(item);
    else this.#waiting.set(key, [item]);
    // Events that arrive together are merged before any of them runs.
    if (!waiting) queueMicrotask(() => this.#fill());
  }

  waitingFor(key: string): Item[] {
    return this.#waiting.get(key) ?? [];
  }

  /** The batch that runs for the key now, if one does. */
  running(key: string): Promise<void> | undefined {
    return this.#running.get(key);
  }

  /** Takes out all that has not begun. */
  clear(): Item[] {
    const items = [...this.#waiting.values()].flat();
    this.#waiting.clear();
    return items;
  }

  async idle(): Promise<void> {
    await Promise.all(this.#running.values());
  }

  #fill(): void {
    for (const [key, waiting] of this.#waiting) {
      if (this.#running.size >= this.#limit()) return;
      if (this.#running.has(key)) continue;
      const first = waiting[0] as Item;
      const batch = waiting.filter((item) => item === first || this.#merges(first, item));
      this.#waiting.delete(key);
      const rest = waiting.filter((item) => !batch.includes(item));
      const done = this.#run(key, batch).then(() => {
        this.#running.delete(key);
        this.#fill();
      });
      this.#running.set(key, done);
      if (rest.length > 0) this.#waiting.set(key, rest);
    }
  }
}
