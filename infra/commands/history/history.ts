import { pause } from "../../../shared/async/mod.ts";
import {
  type Bus,
  BusUnavailable,
  type Extent,
  type HistoryEntry,
  HistoryReader,
  JetStreamError,
} from "../../../shared/bus/mod.ts";
import type { Config } from "../../../shared/config/mod.ts";
import { formatDuration, timestamp } from "../../../shared/k8s/mod.ts";
import type { CloudEvent, Lane } from "../../../shared/protocol/mod.ts";
import { mebibytes } from "../terminal/mod.ts";
import { merged } from "./merge.ts";
import { Repeats } from "./repeats.ts";
import type { Period } from "./time-flag.ts";

const FOLLOW_MS = 250;

/** Reads the histories of several lanes as one sequence, ordered by time and with each event once. */
export class History {
  /** How many stored messages have been read, and how many of those were no events. */
  readonly counts = { read: 0, malformed: 0 };
  readonly #readers: HistoryReader[];
  readonly #period: Period;
  readonly #repeats = new Repeats();
  #extents: (Extent | undefined)[] = [];

  /** `patterns` select subjects, so that NATS sends no others. */
  static async open(bus: Bus, lanes: Lane[], period: Period = {}, patterns = [">"]): Promise<History> {
    const readers = lanes.flatMap((lane) => patterns.map((each) => new HistoryReader(bus, lane, period.since, each)));
    const history = new History(readers, period);
    await history.#survey();
    return history;
  }

  private constructor(readers: HistoryReader[], period: Period) {
    this.#readers = readers;
    this.#period = period;
  }

  /** How many messages the lanes hold in all. */
  get size(): number {
    return this.#extents.reduce((sum, extent) => sum + (extent?.count ?? 0), 0);
  }

  /** Warnings about the events that are missing from the history since the given time. */
  caveats({ maxAgeMs, maxBytes }: Config["history"], since?: Date): string[] {
    const kept = this.#extents.filter((extent) => extent !== undefined);
    if (kept.length === 0) return ['NATS has no history for this config: "podferry up" keeps one'];
    const unread = this.#readers.filter((_, at) => !this.#extents[at]).map(({ lane }) => lane.cluster);
    const caveats = [...new Set(unread)].map(
      (cluster) => `some of ${cluster}'s history is missing: its site has not run yet, or keeps it out of this reach`,
    );
    const wholeFrom = Math.max(...kept.map(({ from, isTrimmed }) => (isTrimmed ? from.getTime() : 0)));
    const begins = Math.min(...kept.map(({ from }) => from.getTime()));
    if (since && since.getTime() < wholeFrom) {
      const limits = `history.maxAge is ${formatDuration(maxAgeMs)}, and history.maxBytes ${mebibytes(maxBytes)}`;
      caveats.push(
        `the history reaches back only to ${timestamp(new Date(wholeFrom))}; older events are not kept: ${limits}`,
      );
    } else if (since && since.getTime() < begins) {
      caveats.push(`the history begins at ${timestamp(new Date(begins))}; nothing older is kept`);
    }
    return caveats;
  }

  /** What was stored when the history was opened. */
  async *past(signal: AbortSignal): AsyncGenerator<CloudEvent> {
    try {
      yield* this.#round(signal);
    } finally {
      this.#close();
    }
  }

  /** The stored events and then each new one, through any outage of NATS, until the signal aborts. */
  async *following(signal: AbortSignal): AsyncGenerator<CloudEvent> {
    while (!signal.aborted) {
      try {
        await this.#survey();
        yield* this.#round(signal);
      } catch (error) {
        // A server that has just started may answer before it has its streams.
        if (!(error instanceof BusUnavailable || error instanceof JetStreamError)) throw error;
        this.#close();
      }
      await pause(FOLLOW_MS, signal);
    }
  }

  #close(): void {
    for (const reader of this.#readers) reader.close();
  }

  /**
   * Asks what each stream holds. NATS does not answer about a stream that its permissions hide, so this fails only if
   * no stream answers.
   */
  async #survey(): Promise<void> {
    const results = await Promise.allSettled(this.#readers.map((reader) => reader.survey()));
    if (results[0] && results.every(({ status }) => status === "rejected")) {
      throw new BusUnavailable(`cannot read the history: ${(results[0] as PromiseRejectedResult).reason.message}`);
    }
    this.#extents = results.map((result) => (result.status === "fulfilled" ? result.value : undefined));
  }

  async *#round(signal: AbortSignal): AsyncGenerator<CloudEvent> {
    const since = this.#period.since?.getTime() ?? 0;
    const until = this.#period.until?.getTime() ?? Number.POSITIVE_INFINITY;
    const sources = this.#readers.filter((_, at) => this.#extents[at]).map((reader) => reader.read(signal));
    const byTime = (one: HistoryEntry, other: HistoryEntry): number =>
      timeOf(one) - timeOf(other) || one.storedAtMs - other.storedAtMs;
    for await (const entry of merged(sources, byTime)) {
      const { event } = entry;
      const time = timeOf(entry);
      if (signal.aborted || Math.min(time, entry.storedAtMs) > until) return;
      this.counts.read++;
      if (typeof event === "string") this.counts.malformed++;
      else if (time >= since && time <= until && !this.#repeats.isRepeat(event)) yield event;
    }
  }
}

function timeOf({ event, storedAtMs }: HistoryEntry): number {
  return (typeof event !== "string" && Date.parse(event.time)) || storedAtMs;
}
