export interface PublishQueueOptions<Step> {
  /** Never rejects. */
  perform(subject: string, step: Step): Promise<void>;
  /** Called between chunks of the backlog, which goes on when it resolves. */
  betweenChunks(): Promise<void>;
}

const IN_FLIGHT = 128;
const BACKLOG_CHUNK = 256;
/** While the bus is stuck, an object that keeps changing loses its oldest steps, not the process its memory. */
const STEPS_PER_SUBJECT = 16;

/** Performs each subject's steps in order, and many subjects at once. Urgent subjects go before the backlog. */
export class PublishQueue<Step> {
  /** Resolves when the backlog may go. */
  readonly released: Promise<void>;
  readonly #options: PublishQueueOptions<Step>;
  readonly #steps = new Map<string, Step[]>();
  readonly #urgent = new Set<string>();
  readonly #backlog = new Set<string>();
  readonly #drains = new Set<{ subjects: Set<string>; resolve(): void }>();
  #onRelease = (): void => {};
  #free = 0;
  #chunkLeft = 0;

  constructor(options: PublishQueueOptions<Step>) {
    this.#options = options;
    this.released = new Promise((resolve) => {
      this.#onRelease = resolve;
    });
  }

  /** Lets the urgent subjects go. */
  start(): void {
    this.#free = IN_FLIGHT;
    this.#fill();
  }

  releaseBacklog(): void {
    this.#chunkLeft = BACKLOG_CHUNK;
    this.#onRelease();
    this.#fill();
  }

  has(subject: string): boolean {
    return this.#steps.has(subject);
  }

  add(subject: string, step: Step, backlog = false): void {
    const waiting = this.#steps.get(subject);
    if (!waiting) {
      this.#steps.set(subject, [step]);
      (backlog ? this.#backlog : this.#urgent).add(subject);
    } else {
      waiting.push(step);
      if (waiting.length > STEPS_PER_SUBJECT) waiting.shift();
      if (!backlog && this.#backlog.delete(subject)) this.#urgent.add(subject);
    }
    this.#fill();
  }

  /** Resolves when the subjects with this prefix that have steps now have none. */
  async drained(prefix: string): Promise<void> {
    const subjects = new Set([...this.#steps.keys()].filter((subject) => subject.startsWith(prefix)));
    if (subjects.size > 0) await new Promise<void>((resolve) => this.#drains.add({ subjects, resolve }));
  }

  #fill(): void {
    while (this.#free > 0) {
      const from = this.#urgent.size > 0 || this.#chunkLeft === 0 ? this.#urgent : this.#backlog;
      const [subject] = from;
      if (subject === undefined) return;
      from.delete(subject);
      if (from === this.#backlog) {
        this.#chunkLeft--;
        if (this.#chunkLeft === 0) void this.#nextChunk();
      }
      void this.#work(subject);
    }
  }

  async #nextChunk(): Promise<void> {
    await this.#options.betweenChunks();
    this.#chunkLeft = BACKLOG_CHUNK;
    this.#fill();
  }

  async #work(subject: string): Promise<void> {
    this.#free--;
    const steps = this.#steps.get(subject) ?? [];
    while (steps.length > 0) await this.#options.perform(subject, steps.shift() as Step);
    this.#steps.delete(subject);
    for (const drain of this.#drains) {
      drain.subjects.delete(subject);
      if (drain.subjects.size > 0) continue;
      this.#drains.delete(drain);
      drain.resolve();
    }
    this.#free++;
    this.#fill();
  }
}
