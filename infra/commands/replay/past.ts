import type { State, Stored } from "../../../shared/bus/mod.ts";
import { isAmong, type Kind, NODE, type ObjectName, POD } from "../../../shared/k8s/mod.ts";
import { clusterLane, isDeletion, type Lane, subjectOf } from "../../../shared/protocol/mod.ts";
import { MemoryState } from "../../../shared/testing/memory/mod.ts";
import type { Placed } from "./routes.ts";

/** The most tombstones and imagined objects that are kept, so that memory follows the live objects. */
const MOST_PASSING = 10_000;

/** Every lane's state, as it stood at one event of a recording. */
export class Past {
  /** While it is set, it collects the `addressOf` each subject that is read. */
  reads?: Set<string>;
  readonly #states = new Map<string, MemoryState>();
  /** A ring of what may be forgotten. */
  readonly #passing: { state: MemoryState; subject: string; sequence: number }[] = [];
  #passed = 0;
  readonly #unknown = new Set<string>();

  state(lane: Lane): State {
    const state = this.#stateOf(lane);
    return {
      lane,
      read: async (subject) => this.#read(lane, subject),
      scan: (pattern) => state.scan(pattern),
      isListed: (kind) => state.isListed(kind),
      put: async (_subject, event) => Boolean(this.store({ lane, event }, true)),
    };
  }

  read(lane: Lane, kind: Kind, name: ObjectName): Stored | undefined {
    return this.#read(lane, subjectOf(lane, kind, name));
  }

  /** Returns the subject's address. What `isImagined` does not come from the recording, which may never end it. */
  store({ lane, event }: Placed, isImagined = false): string {
    const state = this.#stateOf(lane);
    const { subject, sequence } = state.set(event);
    this.#unknown.delete(addressOf(lane, subject));
    // A pod that gets a mirror leaves its cluster's own lane, and no event says so.
    const hasMoved = lane.side === "tenant" && isAmong([POD, NODE], event.data);
    if (hasMoved) this.#stateOf(clusterLane(lane.cluster)).remove(subject);
    if (isImagined || isDeletion(event)) {
      const at = this.#passed++ % MOST_PASSING;
      const oldest = this.#passing[at];
      if (oldest && oldest.state.peek(oldest.subject)?.sequence === oldest.sequence)
        oldest.state.remove(oldest.subject);
      this.#passing[at] = { state, subject, sequence };
    }
    return addressOf(lane, subject);
  }

  /** Says whether an empty subject stands for an object that is older than the recording, and so is not deleted. */
  setUnknown(lane: Lane, kind: Kind, name: ObjectName, isUnknown: boolean): void {
    const subject = subjectOf(lane, kind, name);
    if (isUnknown && !this.#stateOf(lane).peek(subject)) this.#unknown.add(addressOf(lane, subject));
    else this.#unknown.delete(addressOf(lane, subject));
  }

  #read(lane: Lane, subject: string): Stored | undefined {
    const address = addressOf(lane, subject);
    this.reads?.add(address);
    return this.#unknown.has(address) ? { subject, sequence: 0, event: undefined } : this.#stateOf(lane).peek(subject);
  }

  #stateOf(lane: Lane): MemoryState {
    const state = this.#states.get(lane.id) ?? new MemoryState(lane, { listed: true });
    this.#states.set(lane.id, state);
    return state;
  }
}

function addressOf({ id }: Lane, subject: string): string {
  return `${id} ${subject}`;
}
