import { pause } from "../async/mod.ts";
import { type Bus, type Delivery, StateStream, type Stored } from "../bus/mod.ts";
import { messageOf } from "../diagnostics/mod.ts";
import { TIMERS } from "../policy/mod.ts";
import { type CloudEvent, type Consumer, isDeletion, subjectsOf } from "../protocol/mod.ts";
import { canWait } from "../routing/mod.ts";
import type { Worker } from "../runtime/worker.ts";

/** A shorter backlog is worked off in about a second. */
const LONG_BACKLOG = 500;
/** For what came while the consumer was being made. A busy process waits long for each read, so these run side by side. */
const LOOK_BACK = { ranges: 32, messagesPerRange: 8 } as const;
/** It reads no further while the worker has this many of its events. */
const MOST_HELD = 64;
/** Past this many timers, an event is retried only when the consumer reaches it. */
const MOST_RETRIES = 1000;

/**
 * An upgrade or a new policy makes a consumer anew, which then delivers all of state in order. Meanwhile this reads the
 * stream's end, so that a new pod does not wait behind every old one. It only hurries: the consumer delivers it all too.
 */
export class ReadAhead {
  readonly #bus: Bus;
  readonly #state: StateStream;
  readonly #consumer: Consumer;
  readonly #worker: Pick<Worker, "receive">;
  readonly #signal: AbortSignal;
  readonly #startedAt = Date.now();
  /** A backstop for when the deliveries cease, since another replica may have had the last of them. */
  #behindUntil = 0;
  /** Set while it reads. By subject: the timer of an event that is to come again. */
  #retries?: Map<string, NodeJS.Timeout>;
  #nextSequence = 0;
  #held = 0;

  constructor(bus: Bus, consumer: Consumer, worker: Pick<Worker, "receive">, signal: AbortSignal) {
    this.#bus = bus;
    this.#state = new StateStream(bus, consumer.lane);
    this.#consumer = consumer;
    this.#worker = worker;
    this.#signal = signal;
  }

  /** Is told of each delivery. A burst of new pods makes a long backlog too, but not one of old events. */
  note({ stored, pending, isRepeat }: Delivery): void {
    if (isRepeat()) return;
    const isBehind = pending >= LONG_BACKLOG && Date.parse(stored.event?.time ?? "") < this.#startedAt;
    this.#behindUntil = isBehind ? performance.now() + TIMERS.readAheadPatienceMs : 0;
    if (isBehind && !this.#retries) void this.#run();
  }

  get #isBehind(): boolean {
    return performance.now() < this.#behindUntil && !this.#signal.aborted;
  }

  async #run(): Promise<void> {
    this.#retries = new Map();
    while (this.#isBehind) {
      await this.#readOn().catch((error) => this.#bus.log.debug(`cannot read ahead: ${messageOf(error)}`));
      await pause(TIMERS.readAheadMs, this.#signal);
    }
    for (const timer of this.#retries.values()) clearTimeout(timer);
    this.#retries = undefined;
  }

  async #readOn(): Promise<void> {
    this.#nextSequence ||= await this.#lookBack();
    for await (const stored of this.#state.scan(subjectsOf(this.#consumer.kind), this.#nextSequence)) {
      if (!this.#isBehind || this.#held >= MOST_HELD) return;
      this.#nextSequence = stored.sequence + 1;
      this.#passIfUrgent(stored);
    }
  }

  /** Reads the stream's last messages, and returns the sequence after them. */
  async #lookBack(): Promise<number> {
    const { kind } = this.#consumer;
    const end = ((await this.#state.newest(kind))?.sequence ?? 0) + 1;
    const readRange = async (_: unknown, range: number): Promise<void> => {
      const before = end - range * LOOK_BACK.messagesPerRange;
      const from = Math.max(1, before - LOOK_BACK.messagesPerRange);
      for await (const stored of this.#state.scan(subjectsOf(kind), from, before)) this.#passIfUrgent(stored);
    };
    await Promise.all(Array.from({ length: LOOK_BACK.ranges }, readRange));
    return end;
  }

  #passIfUrgent(stored: Stored): void {
    if (stored.event && isUrgent(stored.event, this.#startedAt - TIMERS.clockSkewMs)) this.#pass(stored);
  }

  #pass(stored: Stored | undefined): void {
    if (!stored?.event || !this.#isBehind) return;
    const { subject } = stored;
    const passNewest = async (): Promise<void> => this.#pass(await this.#state.read(subject).catch(() => undefined));
    const settle = (delayMs?: number): void => {
      this.#held--;
      const retries = this.#retries;
      if (!retries) return;
      clearTimeout(retries.get(subject));
      retries.delete(subject);
      if (delayMs !== undefined && retries.size < MOST_RETRIES) retries.set(subject, setTimeout(passNewest, delayMs));
    };
    this.#held++;
    this.#worker.receive(this.#consumer.lane, stored, stored.event, { ack: () => settle(), again: settle });
  }
}

/** A relist also publishes at the stream's end, and most of that is no news. A virtual object is as old as its event. */
function isUrgent(event: CloudEvent, since: number): boolean {
  const { data, time } = event;
  return isDeletion(event) || !canWait(data) || Date.parse(data.metadata.creationTimestamp ?? time) > since;
}
