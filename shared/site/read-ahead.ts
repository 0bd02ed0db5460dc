import { pause } from "../async/mod.ts";
import { type Bus, type Delivery, StateStream, type Stored } from "../bus/mod.ts";
import { TIMERS } from "../policy/mod.ts";
import { type CloudEvent, type Consumer, isDeletion, subjectsOf } from "../protocol/mod.ts";
import { canWait } from "../routing/mod.ts";
import type { Worker } from "../runtime/worker.ts";

/** A shorter backlog is worked off in about a second. */
const LONG_BACKLOG = 500;
/** It begins this many messages before the stream's end, for what came while the consumer was being made. */
const LOOK_BACK = 256;

/**
 * An upgrade or a new policy makes a consumer anew, which then delivers all of state in order. Meanwhile this reads the
 * stream's end, so that a new pod does not wait behind every old one. It only hurries: the consumer delivers it all too.
 */
export class ReadAhead {
  readonly #state: StateStream;
  readonly #consumer: Consumer;
  readonly #worker: Pick<Worker, "receive">;
  readonly #signal: AbortSignal;
  /** Where the reading has begun. The consumer has caught up once it is there. */
  #from = 0;
  #delivered = 0;
  #deliveredAt = 0;

  constructor(bus: Bus, consumer: Consumer, worker: Pick<Worker, "receive">, signal: AbortSignal) {
    this.#state = new StateStream(bus, consumer.lane);
    this.#consumer = consumer;
    this.#worker = worker;
    this.#signal = signal;
  }

  /** Is told of each of the consumer's deliveries. */
  note({ stored, firstBacklog }: Delivery): void {
    this.#delivered = stored.sequence;
    this.#deliveredAt = performance.now();
    if (firstBacklog >= LONG_BACKLOG) this.#read().catch(() => {});
  }

  /** Deliveries that have ceased may mean that another replica has had the last of them. */
  get #isBehind(): boolean {
    const hasCeased = performance.now() - this.#deliveredAt > TIMERS.pullMs;
    return this.#delivered < this.#from && !hasCeased && !this.#signal.aborted;
  }

  async #read(): Promise<void> {
    const { kind } = this.#consumer;
    const since = Date.now() - TIMERS.clockSkewMs;
    this.#from = ((await this.#state.newest(kind))?.sequence ?? 0) - LOOK_BACK;
    let next = this.#from;
    while (this.#isBehind) {
      for await (const stored of this.#state.scan(subjectsOf(kind), next)) {
        if (!this.#isBehind) return;
        next = stored.sequence + 1;
        if (stored.event && isUrgent(stored.event, since)) this.#pass(stored);
      }
      await pause(TIMERS.readAheadMs, this.#signal);
    }
  }

  #pass(stored: Stored | undefined): void {
    if (!stored?.event || !this.#isBehind) return;
    const passAgain = async (delayMs: number): Promise<void> => {
      await pause(delayMs, this.#signal);
      if (this.#isBehind) this.#pass(await this.#state.read(stored.subject).catch(() => undefined));
    };
    this.#worker.receive(this.#consumer.lane, stored, stored.event, { ack() {}, again: passAgain });
  }
}

/** A relist also publishes at the stream's end, and most of that is no news. */
function isUrgent(event: CloudEvent, since: number): boolean {
  const { data } = event;
  return isDeletion(event) || !canWait(data) || Date.parse(data.metadata.creationTimestamp ?? "") > since;
}
