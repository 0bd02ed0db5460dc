import { Notifier } from "../async/mod.ts";
import { type CloudEvent, type Lane, streamName, subjectPrefix } from "../protocol/mod.ts";
import type { Bus, Message } from "./bus.ts";
import { decodeEvent } from "./decode.ts";
import { BusUnavailable, CODE, unless } from "./errors.ts";
import { ackFields } from "./pull.ts";
import { NANOS_PER_MS } from "./streams.ts";

/** How much a lane's history holds at one moment. */
export interface Extent {
  count: number;
  /** Nothing older is kept. */
  from: Date;
  /** Whether older events have been dropped, for their age or for room. */
  isTrimmed: boolean;
}

export interface HistoryEntry {
  /** The event, or why there is none. */
  event: CloudEvent | string;
  storedAtMs: number;
}

interface StreamInfo {
  created: string;
  config: { max_age: number };
  state: { messages: number; first_seq: number; first_ts: string; last_seq: number };
}

const BATCH = 256;
const FETCH_MS = 5000;
const IDLE_CONSUMER_MS = 30_000;
const MOST_FAILURES = 3;
const NO_MORE = [404, 408];

/** Reads one lane's history in order, a batch at a time, and each time goes on from where it stopped. */
export class HistoryReader {
  readonly lane: Lane;
  readonly #bus: Bus;
  readonly #stream: string;
  readonly #prefix: string;
  readonly #since?: Date;
  readonly #pattern: string;
  #consumer?: string;
  /** The sequences of the last message that was read, and of the last that is to be. */
  #position = 0;
  #end = 0;
  #positionAtMs = 0;

  /** `pattern` selects subjects, with NATS wildcards. */
  constructor(bus: Bus, lane: Lane, since?: Date, pattern = ">") {
    this.lane = lane;
    this.#bus = bus;
    this.#stream = streamName("history", lane);
    this.#prefix = subjectPrefix("history", lane);
    this.#since = since;
    this.#pattern = pattern;
  }

  /** Sets how far `read` goes: to what is stored now. Returns nothing where this account has no such stream. */
  async survey(): Promise<Extent | undefined> {
    const info = await this.#bus.api<StreamInfo>(`STREAM.INFO.${this.#stream}`).catch(unless(CODE.streamNotFound));
    if (!info) return undefined;
    const { messages, first_seq, first_ts, last_seq } = info.state;
    // Sequences begin again in a stream that was remade, which may have passed the position by now.
    const isRefilled = messages > 0 && first_seq <= this.#position && Date.parse(first_ts) > this.#positionAtMs + 1;
    if (last_seq < this.#position || isRefilled) [this.#position, this.#consumer] = [0, undefined];
    this.#end = last_seq;
    const isTrimmed = first_seq > 1;
    const oldest = messages > 0 ? first_ts : Date.now() - info.config.max_age / NANOS_PER_MS;
    return { count: messages, from: new Date(isTrimmed ? oldest : info.created), isTrimmed };
  }

  async *read(signal: AbortSignal): AsyncGenerator<HistoryEntry> {
    for (let failures = 0; this.#position < this.#end && !signal.aborted; ) {
      const { messages, isLast } = await this.#fetch(signal);
      for (const { subject, reply = "", data } of messages) {
        const { sequence, nanoseconds } = ackFields(reply);
        const event = decodeEvent(this.lane, subject.slice(this.#prefix.length), data);
        const storedAtMs = Number(nanoseconds) / NANOS_PER_MS;
        yield { event, storedAtMs };
        // An entry that waits in a merge which then fails has not been seen, and must come again.
        [this.#position, this.#positionAtMs] = [sequence, storedAtMs];
      }
      if (isLast) return;
      failures = messages.length > 0 ? 0 : failures + 1;
      if (failures === MOST_FAILURES) throw new BusUnavailable(`NATS does not deliver ${this.#stream}`);
    }
  }

  /** The next `read` begins after the last entry that was taken. A consumer that stays behind expires. */
  close(): void {
    if (this.#consumer) this.#bus.publish(`$JS.API.CONSUMER.DELETE.${this.#stream}.${this.#consumer}`);
    this.#consumer = undefined;
  }

  async #fetch(signal: AbortSignal): Promise<{ messages: Message[]; isLast: boolean }> {
    this.#consumer ??= await this.#createConsumer();
    const [messages, inbox, over] = [[] as Message[], this.#bus.newInbox(), new Notifier()];
    let status: number | undefined;
    const unsubscribe = this.#bus.subscribe(inbox, (message) => {
      if (message.reply) messages.push(message);
      else status = message.headers?.code;
      if (status !== undefined || messages.length === BATCH) over.send();
    });
    const request = { batch: BATCH, max_bytes: this.#bus.server.maxPayload + 2 ** 20, no_wait: true };
    const next = `$JS.API.CONSUMER.MSG.NEXT.${this.#stream}.${this.#consumer}`;
    this.#bus.publish(next, JSON.stringify(request), { reply: inbox });
    await over.wait(FETCH_MS, signal);
    unsubscribe();
    const isLast = NO_MORE.includes(status ?? 0);
    // The consumer has expired under a slow reader, or a delivery may be lost. A new one begins at the position.
    if (!isLast && (messages.length === 0 || (status === undefined && messages.length < BATCH))) this.close();
    return { messages, isLast };
  }

  async #createConsumer(): Promise<string> {
    const start =
      this.#position === 0 && this.#since
        ? { deliver_policy: "by_start_time", opt_start_time: this.#since.toISOString() }
        : { deliver_policy: "by_start_sequence", opt_start_seq: this.#position + 1 };
    const config = {
      ...start,
      filter_subject: this.#prefix + this.#pattern,
      ack_policy: "none",
      inactive_threshold: IDLE_CONSUMER_MS * NANOS_PER_MS,
      mem_storage: true,
      num_replicas: 1,
    };
    const body = { stream_name: this.#stream, config };
    return (await this.#bus.api<{ name: string }>(`CONSUMER.CREATE.${this.#stream}`, body)).name;
  }
}
