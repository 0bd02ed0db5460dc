import type { LanePublisher, Outgoing } from "../../bridge/lane-publisher.ts";
import type { AnyObject, Kind } from "../../k8s/mod.ts";
import { type Change, envelopeOf, type Lane } from "../../protocol/mod.ts";
import type { Departure } from "../../routing/mod.ts";
import type { MemoryState } from "./memory-state.ts";

/** Ends a pipeline in a state in memory, where each change is at once. */
export class MemoryPublisher implements LanePublisher {
  readonly lane: Lane;
  readonly #state: MemoryState;
  readonly #now: () => Date;

  constructor(state: MemoryState, now: () => Date) {
    this.lane = state.lane;
    this.#state = state;
    this.#now = now;
  }

  put(subject: string, outgoing: Outgoing): void {
    this.#publish(subject, "changed", outgoing);
  }

  delete(subject: string, last?: Outgoing): void {
    const event = this.#state.peek(subject)?.event;
    const ended = last ?? (event && { object: event.data, shared: event.shared });
    if (ended) this.#publish(subject, "deleted", ended);
  }

  withdraw(subject: string, departure: Departure): void {
    if (departure === "tombstone") this.delete(subject);
    else this.#state.remove(subject);
  }

  complete(kind: Kind): void {
    this.#state.markListed(kind);
  }

  #publish(subject: string, change: Change, { object, shared }: Omit<Outgoing, "json">): void {
    const origin = { cluster: this.lane.cluster, link: this.lane.link, shared, time: this.#now() };
    this.#state.set({ ...envelopeOf(object, change, origin), data: object as AnyObject }, subject);
  }
}
