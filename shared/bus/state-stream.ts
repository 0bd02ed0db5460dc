import pLimit from "p-limit";
import type { Kind } from "../k8s/mod.ts";
import { TIMERS } from "../policy/mod.ts";
import {
  type CloudEvent,
  isDeletion,
  type Lane,
  listedSubject,
  streamName,
  subjectPrefix,
  subjectsOf,
} from "../protocol/mod.ts";
import { type Bus, jetStreamAnswer } from "./bus.ts";
import { capacityOf, FILL, NO_ROOM } from "./capacity.ts";
import { BusUnavailable, CODE, hasCode, unlessFull } from "./errors.ts";
import type { State } from "./state.ts";
import { StoredMessage } from "./stored-message.ts";
import { deleteMessage, publishFenced, replicasOf } from "./streams.ts";

const READ_ALL = { messagesPerRange: 64, rangesAtOnce: 64 } as const;

type Query = { last_by_subj: string } | { seq: number; next_by_subj: string };

/** What a message's subject and headers take, at most. */
export function overheadOf(subject: string): number {
  return subject.length + 256;
}

/** A lane's state stream. Either side may read it; only the lane's own site writes. */
export class StateStream implements State {
  readonly lane: Lane;
  readonly #bus: Bus;
  readonly #name: string;
  readonly #prefix: string;
  readonly #listedUntil = new Map<string, number>();

  constructor(bus: Bus, lane: Lane) {
    this.lane = lane;
    this.#bus = bus;
    this.#name = streamName("state", lane);
    this.#prefix = subjectPrefix("state", lane);
  }

  read(subject: string): Promise<StoredMessage | undefined> {
    return this.#fetch({ last_by_subj: this.#prefix + subject });
  }

  /** The newest message of a kind. */
  newest(kind: Kind): Promise<StoredMessage | undefined> {
    return this.#fetch({ last_by_subj: this.#prefix + subjectsOf(kind) });
  }

  async *scan(pattern: string, from = 1, before = Number.POSITIVE_INFINITY): AsyncGenerator<StoredMessage> {
    let seq = from;
    while (seq < before) {
      const next = await this.#fetch({ seq, next_by_subj: this.#prefix + pattern });
      // A peer's own account answers for its lane, and an answer that went backwards would keep this going for ever.
      if (!next || next.sequence < seq || next.sequence >= before) return;
      yield next;
      seq = next.sequence + 1;
    }
  }

  /** Visits what this site's own lane holds now, in no order. It scans many ranges at once, since NATS may be far. */
  async readAll(visit: (stored: StoredMessage) => Promise<void>, signal: AbortSignal): Promise<void> {
    const { state } = await this.#bus.api(({ streams }) => streams.info(this.#name));
    const ranges = Math.ceil(state.messages / READ_ALL.messagesPerRange);
    const startOf = (range: number): number => 1 + Math.floor((range * state.last_seq) / ranges);
    const limit = pLimit(READ_ALL.rangesAtOnce);
    const scanRange = async (range: number): Promise<void> => {
      for await (const stored of this.scan(">", startOf(range), startOf(range + 1))) {
        if (signal.aborted) return;
        await visit(stored);
      }
    };
    // All must have ended before a failure leads to another reading.
    const results = await Promise.allSettled(Array.from({ length: ranges }, (_, range) => limit(scanRange, range)));
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }

  async isListed(kind: Kind): Promise<boolean> {
    const subject = listedSubject(kind);
    if (performance.now() < (this.#listedUntil.get(subject) ?? 0)) return true;
    if (!(await this.read(subject))) return false;
    this.#listedUntil.set(subject, performance.now() + TIMERS.listedTrustMs);
    return true;
  }

  /** The list's marker is lost with the stream, so no tombstone newer than it is missing, unless it has expired. */
  async remembersSince(kind: Kind): Promise<number | undefined> {
    const listedAt = Number((await this.read(listedSubject(kind)))?.text);
    return listedAt ? Math.max(listedAt, Date.now() - TIMERS.tombstoneLifeMs) : undefined;
  }

  /** It listens to the copies for the history, which are sent once state has them. Only the lane's own site may. */
  watch(kind: Kind, onChange: (subject: string) => void): () => void {
    const prefix = subjectPrefix("history", this.lane);
    return this.#bus.subscribe(prefix + subjectsOf(kind), ({ subject }) => onChange(subject.slice(prefix.length)));
  }

  async put(subject: string, event: CloudEvent, fence: number): Promise<boolean> {
    const text = JSON.stringify(event);
    const put = async (): Promise<boolean> =>
      (await this.putText(subject, text, fence, isDeletion(event))) !== undefined;
    const growth = isDeletion(event) ? 0 : Buffer.byteLength(text) + overheadOf(subject);
    const isStored = await capacityOf(this.#bus, this.lane).spend(growth, FILL.essential, put).catch(unlessFull);
    if (isStored === undefined) throw new Error(`cannot emit the ${event.data.kind}: ${NO_ROOM}`);
    return isStored;
  }

  /** Like `put` for an event that is JSON already, and returns its sequence. History gets it once state has. */
  async putText(subject: string, text: string, fence: number, tombstone: boolean): Promise<number | undefined> {
    const bytes = Buffer.from(text);
    const sequence = await publishFenced(this.#bus, this.#prefix + subject, bytes, fence);
    if (sequence === undefined) return undefined;
    this.#bus.publish(subjectPrefix("history", this.lane) + subject, bytes);
    if (tombstone) {
      this.removeLater(subject, sequence);
      capacityOf(this.#bus, this.lane).tombstoneBytes += bytes.length;
    }
    return sequence;
  }

  /** Sets a marker, which is no event and has no history. */
  async mark(subject: string, value: string): Promise<void> {
    await publishFenced(this.#bus, this.#prefix + subject, value, (await this.read(subject))?.sequence ?? 0);
  }

  remove(sequence: number): Promise<void> {
    return deleteMessage(this.#bus, this.#name, sequence);
  }

  /** A tombstone that outlives this process is found by the bridge's next leader. */
  removeLater(subject: string, sequence: number): void {
    const removeIfStillThere = async (): Promise<void> => {
      // Sequences begin again in a stream that was remade.
      const stored = await this.read(subject);
      if (stored?.sequence === sequence && stored.event && isDeletion(stored.event)) await this.remove(sequence);
    };
    setTimeout(() => removeIfStillThere().catch(() => {}), TIMERS.tombstoneLifeMs).unref();
  }

  #fetch(query: Query): Promise<StoredMessage | undefined> {
    // Any replica answers a direct get, and a follower's answer may be stale.
    return replicasOf(this.#bus) > 1 ? this.#fetchFromLeader(query) : this.#fetchDirectly(query);
  }

  async #fetchDirectly(query: Query): Promise<StoredMessage | undefined> {
    const endpoint = `$JS.API.DIRECT.GET.${this.#name}`;
    // A pattern cannot be part of the request's own subject.
    const subject = "last_by_subj" in query && !query.last_by_subj.endsWith(".*") ? query.last_by_subj : undefined;
    const reply = await this.#bus.request(
      subject ? `${endpoint}.${subject}` : endpoint,
      subject ? "" : JSON.stringify(query),
    );
    // Parsing the headers costs as much as the rest of a read, and only an answer with no body can be a status.
    const status = reply.data.length === 0 ? reply.headers : undefined;
    if (status?.code === 404) return undefined;
    if (status?.code) throw new BusUnavailable(`cannot read ${this.#name}: ${status.description}`);
    const header = (name: string): string => reply.headers?.last(name) ?? "";
    return this.#stored(subject ?? header("Nats-Subject"), () => Number(header("Nats-Sequence")), reply.data);
  }

  async #fetchFromLeader(query: Query): Promise<StoredMessage | undefined> {
    type Answer = { message: { subject: string; seq: number; data?: string } };
    // With replicas this is every read of state, so it spares the cost of the client's `getMessage`.
    const reply = await this.#bus.request(`$JS.API.STREAM.MSG.GET.${this.#name}`, JSON.stringify(query));
    try {
      const { subject, seq, data = "" } = jetStreamAnswer<Answer>(reply).message;
      return this.#stored(subject, seq, Buffer.from(data, "base64"));
    } catch (error) {
      if (hasCode(error, CODE.noMessage)) return undefined;
      throw error;
    }
  }

  #stored(subject: string, sequence: number | (() => number), bytes: Uint8Array): StoredMessage {
    return new StoredMessage(this.lane, subject.slice(this.#prefix.length), sequence, bytes);
  }
}
