// Past the bus's door, which would load the NATS client.
import type { State, Stored } from "../../bus/state.ts";
import type { Kind } from "../../k8s/mod.ts";
import { type CloudEvent, type Lane, subjectOf } from "../../protocol/mod.ts";

/** A lane's newest event for each object. Events are kept as JSON, so no reader can change what another sees. */
export class MemoryState implements State {
  readonly lane: Lane;
  /** Hears of each event that is stored. */
  onStored?: (stored: Stored, event: CloudEvent) => void;
  readonly #subjects = new Map<string, Stored>();
  #listed: Set<string> | "all";
  #sequence = 0;

  /** With `listed`, every list counts as complete, so that a missing object is deleted and not unknown. */
  constructor(lane: Lane, { listed = false } = {}) {
    this.lane = lane;
    this.#listed = listed ? "all" : new Set();
  }

  async read(subject: string): Promise<Stored | undefined> {
    return this.peek(subject);
  }

  async *scan(pattern: string): AsyncIterable<Stored> {
    for (const stored of this.all()) if (matches(pattern, stored.subject)) yield stored;
  }

  async isListed({ apiVersion, kind }: Kind): Promise<boolean> {
    return this.#listed === "all" || this.#listed.has(`${apiVersion} ${kind}`);
  }

  async put(subject: string, event: CloudEvent, fence: number): Promise<boolean> {
    if ((this.peek(subject)?.sequence ?? 0) !== fence) return false;
    this.set(event, subject);
    return true;
  }

  peek(subject: string): Stored | undefined {
    return this.#subjects.get(subject);
  }

  /** Oldest first. */
  all(): Stored[] {
    return [...this.#subjects.values()];
  }

  /** Stores an event with no fence, by default in its object's subject. */
  set(event: CloudEvent, subject = subjectOf(this.lane, event.data, event.data.metadata, event.shared)): Stored {
    const text = JSON.stringify(event);
    const stored: Stored = {
      subject,
      sequence: ++this.#sequence,
      get event(): CloudEvent {
        return JSON.parse(text);
      },
    };
    this.#subjects.delete(subject);
    this.#subjects.set(subject, stored);
    this.onStored?.(stored, event);
    return stored;
  }

  markListed({ apiVersion, kind }: Kind): void {
    if (this.#listed !== "all") this.#listed.add(`${apiVersion} ${kind}`);
  }

  remove(subject: string): void {
    this.#subjects.delete(subject);
  }

  /** What a restart of NATS leaves: nothing, and sequences that begin again. */
  erase(): void {
    this.#subjects.clear();
    this.#listed = new Set();
    this.#sequence = 0;
  }
}

function matches(pattern: string, subject: string): boolean {
  const wanted = pattern.split(".");
  const tokens = subject.split(".");
  const fits = wanted.at(-1) === ">" ? tokens.length >= wanted.length : tokens.length === wanted.length;
  return fits && wanted.every((token, index) => token === "*" || token === ">" || token === tokens[index]);
}
