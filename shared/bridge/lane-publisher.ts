import type { Kind, KubeObject } from "../k8s/mod.ts";
import type { Lane } from "../protocol/mod.ts";
import type { Departure } from "../routing/mod.ts";

/** An object on its way to one lane. */
export interface Outgoing {
  object: KubeObject;
  json: string;
  shared?: true;
}

/** Where a pipeline ends: a lane's stream in NATS or, in a test or a replay, its state in memory. */
export interface LanePublisher {
  readonly lane: Lane;
  /** What `canWait` yields to what has just happened, so that a new pod does not wait for a whole relist. */
  put(subject: string, outgoing: Outgoing, canWait: boolean): void;
  /** Publishes a tombstone. It holds `last`, or else the object as it was last published. */
  delete(subject: string, last?: Outgoing): void;
  /** The object still exists, and no longer belongs in this lane. */
  withdraw(subject: string, departure: Departure): void;
  /** Every object of the kind has been put. Those that are left over end, and the list is marked complete. */
  complete(kind: Kind, existingUids: Set<string | undefined>, departure: Departure): void;
}
