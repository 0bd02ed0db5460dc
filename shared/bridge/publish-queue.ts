export interface SlotQueueOptions<Step> {
  /** Never rejects. */
  perform(slot: string, step: Step): Promise<void>;
  /** Called between chunks of the backlog, which goes on when it resolves. */
  breathe(): Promise<void>;
}

const IN_FLIGHT = 128;
const BACKLOG_CHUNK = 256;
/** While the bus is stuck, an object that keeps changing loses its oldest steps, not the process its memory. */
const STEPS_PER_SLOT = 16;

/** Performs each slot's steps in order, and many slots at once. Urgent slots go before the backlog. */
export class SlotQueue<Step> {
  /** Resolves when the backlog may go. */
  readonly released: Promise<void>;
  readonly #options: SlotQueueOptions<Step>;
  readonly #steps = new Map<string, Step[]>();
  readonly #urgent = new Set<string>();
  readonly #backlog = new Set<string>();
  readonly #drains = new Set<{ slots: Set<string>; resolve(): void }>();
  #onRelease = (): void => {};
  #free = 0;
  #chunkLeft = 0;

  constructor(options: SlotQueueOptions<Step>) {
    this.#options = options;
    this.released = new Promise((resolve) => {
      this.#onRelease = resolve;
    });
  }

  /** Lets the urgent slots go. */
  start(): void {
    this.#free = IN_FLIGHT;
    this.#fill();
  }

  releaseBacklog(): void {
    this.#chunkLeft = BACKLOG_CHUNK;
    this.#onRelease();
    this.#fill();
  }

  has(slot: string): boolean {
    return this.#steps.has(slot);
  }

  add(slot: string, step: Step, backlog = false): void {
    const waiting = this.#steps.get(slot);
    if (!waiting) {
      this.#steps.set(slot, [step]);
      (backlog ? this.#backlog : this.#urgent).add(slot);
    } else {
      if (waiting.push(step) > STEPS_PER_SLOT) waiting.shift();
      if (!backlog && this.#backlog.delete(slot)) this.#urgent.add(slot);
    }
    this.#fill();
  }

  /** Resolves when the slots with this prefix that have steps now have none. */
  async drained(prefix: string): Promise<void> {
    const slots = new Set([...this.#steps.keys()].filter((slot) => slot.startsWith(prefix)));
    if (slots.size > 0) await new Promise<void>((resolve) => this.#drains.add({ slots, resolve }));
  }

  #fill(): void {
    while (this.#free > 0) {
      const from = this.#urgent.size > 0 || this.#chunkLeft === 0 ? this.#urgent : this.#backlog;
      const [slot] = from;
      if (slot === undefined) return;
      from.delete(slot);
      if (from === this.#backlog && --this.#chunkLeft === 0) void this.#nextChunk();
      void this.#work(slot);
    }
  }

  async #nextChunk(): Promise<void> {
    await this.#options.breathe();
    this.#chunkLeft = BACKLOG_CHUNK;
    this.#fill();
  }

  async #work(slot: string): Promise<void> {
    this.#free--;
    const steps = this.#steps.get(slot) ?? [];
    for (let step = steps.shift(); step; step = steps.shift()) await this.#options.perform(slot, step);
    this.#steps.delete(slot);
    for (const drain of this.#drains) {
      if (drain.slots.delete(slot) && drain.slots.size === 0 && this.#drains.delete(drain)) drain.resolve();
    }
    this.#free++;
    this.#fill();
  }
}
