// Past the bus's door, which would load the NATS client.
import type { State, Stored } from "../../bus/state.ts";
import type { Kind } from "../../k8s/mod.ts";
import { type CloudEvent, type Lane, slotOf } from "../../protocol/mod.ts";

/** A lane's newest event for each object. Events are kept as JSON, so no reader can change what another sees. */
export class MemoryState implements State {
  readonly lane: Lane;
  /** Hears of each event that is stored. */
  onStored?: (stored: Stored, event: CloudEvent) => void;
  readonly #slots = new Map<string, Stored>();
  #listed: Set<string> | "all";
  #sequence = 0;

  /** With `listed`, every list counts as complete, so that a missing object is deleted and not unknown. */
  constructor(lane: Lane, { listed = false } = {}) {
    this.lane = lane;
    this.#listed = listed ? "all" : new Set();
  }

  async read(slot: string): Promise<Stored | undefined> {
    return this.peek(slot);
  }

  async *scan(pattern: string): AsyncIterable<Stored> {
    for (const stored of this.all()) if (matches(pattern, stored.slot)) yield stored;
  }

  async isListed({ apiVersion, kind }: Kind): Promise<boolean> {
    return this.#listed === "all" || this.#listed.has(`${apiVersion} ${kind}`);
  }

  async put(slot: string, event: CloudEvent, fence: number): Promise<boolean> {
    if ((this.peek(slot)?.sequence ?? 0) !== fence) return false;
    this.set(event, slot);
    return true;
  }

  peek(slot: string): Stored | undefined {
    return this.#slots.get(slot);
  }

  /** Oldest first. */
  all(): Stored[] {
    return [...this.#slots.values()];
  }

  /** Stores an event with no fence, by default in its object's slot. */
  set(event: CloudEvent, slot = slotOf(this.lane, event.data, event.data.metadata, event.shared)): Stored {
    const text = JSON.stringify(event);
    const stored: Stored = {
      slot,
      sequence: ++this.#sequence,
      get event(): CloudEvent {
        return JSON.parse(text);
      },
    };
    this.#slots.delete(slot);
    this.#slots.set(slot, stored);
    this.onStored?.(stored, event);
    return stored;
  }

  markListed({ apiVersion, kind }: Kind): void {
    if (this.#listed !== "all") this.#listed.add(`${apiVersion} ${kind}`);
  }

  remove(slot: string): void {
    this.#slots.delete(slot);
  }

  /** What a restart of NATS leaves: nothing, and sequences that begin again. */
  erase(): void {
    this.#slots.clear();
    this.#listed = new Set();
    this.#sequence = 0;
  }
}

function matches(pattern: string, slot: string): boolean {
  const [wanted, tokens] = [pattern.split("."), slot.split(".")];
  const fits = wanted.at(-1) === ">" ? tokens.length >= wanted.length : tokens.length === wanted.length;
  return fits && wanted.every((token, index) => token === "*" || token === ">" || token === tokens[index]);
}
