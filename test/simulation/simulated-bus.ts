import { ACK_WAIT_MS } from "../../shared/bus/consumers.ts";
import { CODE } from "../../shared/bus/errors.ts";
import type { Bus, Stored } from "../../shared/bus/mod.ts";
import { StoredMessage } from "../../shared/bus/state-stream.ts";
import { type Consumer, isDeletion, subjectPrefix, subjectsOf } from "../../shared/protocol/mod.ts";
import type { Ack } from "../../shared/runtime/ack.ts";
import { SILENT } from "./silent.ts";
import type { Timeline } from "./timeline.ts";

interface Message {
  subject: string;
  sequence: number;
  bytes: Uint8Array;
  /** The consumers that have not acknowledged it. */
  owed: Set<Subscription>;
}

export interface Subscription {
  consumer: Consumer;
  /** Hands a delivery to some replica, which may never settle it. `isKeptUp` says whether it still works on it. */
  deliver(stored: Stored, ack: Ack): { isKeptUp(): boolean };
}

/** The way between one process and the bus. It calls `request` on arrival, if it ever does. */
export type Wire = <T>(request: () => T) => Promise<T>;

type Query = { last_by_subj?: string; next_by_subj?: string; seq?: number };

const NOT_FOUND = { headers: { code: 404 }, data: new Uint8Array() };

function laneOf(stream: string): string {
  return stream.replace("podferry_state_", "");
}

/** JetStream as podferry's state streams use it: one message a subject, fences, direct gets, and redelivery. */
export class SimulatedBus {
  hasFence = true;
  readonly #timeline: Timeline;
  readonly #subscriptions: [prefix: string, subscription: Subscription][] = [];
  readonly #messages = new Map<string, Message>();
  readonly #sequences = new Map<string, number>();

  constructor(timeline: Timeline) {
    this.#timeline = timeline;
  }

  subscribe(subscription: Subscription): void {
    const { lane, kind } = subscription.consumer;
    this.#subscriptions.push([subjectPrefix("state", lane) + subjectsOf(kind).replace("*.*", ""), subscription]);
  }

  /** As much of a connection as `StateStream` and `Publisher` ask for. */
  connect(wire: Wire): Bus {
    const request: Bus["request"] = (subject, payload = "", options) =>
      wire(() => this.#answer(subject, payload, options?.headers?.get("Nats-Expected-Last-Subject-Sequence"))) as never;
    const server = { version: "", maxPayload: 1 << 23, clustered: false };
    const streams = {
      info: async (stream: string) => {
        const last_seq = this.#sequences.get(laneOf(stream)) ?? 0;
        // With so many messages, a survey goes by several ranges even here.
        return { config: {}, state: { messages: 3 * 64, last_seq } };
      },
      // These streams always exist, and have no limit.
      add: async () => {},
      update: async () => {},
      delete: async () => {},
      deleteMessage: (stream: string, sequence: number) => wire(() => this.#delete(laneOf(stream), sequence)),
    };
    const api: Bus["api"] = (call) => call({ streams } as never);
    const connection: Partial<Bus> = { request, api, publish() {}, server, log: SILENT, connected: true };
    return { ...connection, config: { urls: [] } } as unknown as Bus;
  }

  /** A restart: nothing is left, and sequences begin again. */
  erase(): void {
    this.#messages.clear();
    this.#sequences.clear();
  }

  /**
   * As if a tombstone's life had passed: the lists vouch for nothing before now. A consumer that lags for so long is
   * made anew, so only the tombstones that all have seen go.
   */
  expireTombstones(): void {
    for (const [subject, message] of this.#messages) {
      const { bytes, owed } = message;
      if (subject.includes("._listed.")) message.bytes = Buffer.from(String(Date.now()));
      if (owed.size > 0 || subject.includes("._")) continue;
      if (isDeletion(JSON.parse(Buffer.from(bytes).toString()))) this.#messages.delete(subject);
    }
  }

  #answer(subject: string, payload: string | Uint8Array, fence: string | undefined): object {
    if (fence !== undefined) return { string: this.#store(subject, Buffer.from(payload), Number(fence)) };
    const [, lane, last] = /^\$JS\.API\.DIRECT\.GET\.podferry_state_([^.]+)\.?(.*)$/.exec(subject) ?? [];
    const query: Query = last ? { last_by_subj: last } : JSON.parse(String(payload));
    const found = this.#find(`podferry.state.${lane}.`, query);
    if (!found) return NOT_FOUND;
    const header = (name: string): string => (name === "Nats-Subject" ? found.subject : String(found.sequence));
    return { headers: { code: 0, last: header }, data: found.bytes };
  }

  #delete(lane: string, sequence: number): void {
    const found = this.#find(`podferry.state.${lane}.`, { seq: sequence });
    if (found?.sequence === sequence) this.#messages.delete(found.subject);
  }

  #find(prefix: string, { last_by_subj, next_by_subj = prefix, seq = 0 }: Query): Message | undefined {
    if (last_by_subj) return this.#messages.get(last_by_subj);
    const beginning = next_by_subj.replace(/[*>].*/, "");
    return [...this.#messages.values()].find(
      ({ subject, sequence }) => subject.startsWith(beginning) && sequence >= seq,
    );
  }

  #store(subject: string, bytes: Uint8Array, fence: number): () => string {
    if (this.hasFence && (this.#messages.get(subject)?.sequence ?? 0) !== fence) {
      return () => JSON.stringify({ error: { err_code: CODE.wrongLastSequence } });
    }
    const lane = subject.split(".")[2] ?? "";
    const sequence = (this.#sequences.get(lane) ?? 0) + 1;
    const owed = new Set(this.#subscriptions.flatMap(([prefix, each]) => (subject.startsWith(prefix) ? [each] : [])));
    const message = { subject, sequence, bytes, owed };
    this.#sequences.set(lane, sequence);
    this.#messages.delete(subject);
    this.#messages.set(subject, message);
    for (const subscription of owed) this.#offer(message, subscription, this.#timeline.latency());
    return () => `{"seq":${sequence}}`;
  }

  /** Delivers a message unless it is superseded first, and again if nobody answers for it. */
  #offer(message: Message, subscription: Subscription, delayMs: number): void {
    const timeline = this.#timeline;
    const isOwed = (): boolean => this.#messages.get(message.subject) === message && message.owed.has(subscription);
    timeline.after(delayMs, () => {
      if (!isOwed()) return;
      const { lane } = subscription.consumer;
      const subject = message.subject.slice(subjectPrefix("state", lane).length);
      let isAnswered = false;
      const { isKeptUp } = subscription.deliver(new StoredMessage(lane, subject, message.sequence, message.bytes), {
        ack: () => {
          isAnswered = true;
          message.owed.delete(subscription);
        },
        again: (retryMs) => {
          isAnswered = true;
          this.#offer(message, subscription, retryMs + 1);
        },
      });
      const watchOver = (): void => {
        if (isAnswered || !isOwed()) return;
        if (isKeptUp()) timeline.after(ACK_WAIT_MS, watchOver);
        else this.#offer(message, subscription, 0);
      };
      timeline.after(ACK_WAIT_MS, watchOver);
      if (timeline.random.chance(timeline.turbulence / 2)) this.#offer(message, subscription, timeline.latency());
    });
  }
}
