import { randomUUID } from "node:crypto";
import { pause } from "../async/mod.ts";
import {
  type Bus,
  EPOCH_SLOT,
  ensureStateStream,
  kindToken,
  type Lane,
  listedSlot,
  StateStream,
  type Term,
} from "../bus/mod.ts";
import {
  type Change,
  envelopeOf,
  isDeletion,
  type Kind,
  type KubeObject,
  messageOf,
  NAMESPACE,
  POD,
} from "../model/mod.ts";
import { eventText, type Held, Holdings, versionOf } from "./holdings.ts";
import { letConsumersCatchUp } from "./pacing.ts";
import { SlotQueue } from "./slot-queue.ts";
import { standIn, whyTooLarge } from "./trim.ts";

/** An object on its way out. */
export interface Parcel {
  object: KubeObject;
  json: string;
  shared?: true;
}

type Step = { change: "changed"; parcel: Parcel } | { change: "deleted"; parcel?: Parcel } | { change: "moved" };

/** Publishes to one lane's state stream what differs from what it holds. It lasts as long as that stream's epoch. */
export class Outlet {
  readonly lane: Lane;
  /** Set once the stream is open. */
  epoch?: string;
  readonly #bus: Bus;
  readonly #term: Term;
  readonly #stream: StateStream;
  readonly #holdings: Holdings;
  readonly #wanted = new Set<string>();
  readonly #queue: SlotQueue<Step>;
  #complaint = "";

  constructor(bus: Bus, lane: Lane, term: Term) {
    this.lane = lane;
    this.#bus = bus;
    this.#term = term;
    this.#stream = new StateStream(bus, lane);
    this.#holdings = new Holdings(this.#stream);
    this.#queue = new SlotQueue({
      perform: (slot, step) => this.#insist(() => this.#perform(slot, step)),
      breathe: () => letConsumersCatchUp(bus, lane, term.signal),
    });
  }

  /** Starts to publish what is urgent, and the backlog once it knows what the stream holds. */
  async open(damaged: boolean): Promise<void> {
    await this.#insist(() => this.#takeEpoch(damaged));
    this.#queue.start();
    await this.#insist(async () => {
      await ensureStateStream(this.#bus, this.lane);
      await this.#holdings.survey(this.#term.signal);
      if (this.#holdings.hadJunk && (await this.#isSameEpoch())) await this.#takeEpoch(true);
    });
    this.#queue.releaseBacklog();
  }

  /** False once the stream has lost what it held. */
  async isIntact(): Promise<boolean> {
    try {
      await ensureStateStream(this.#bus, this.lane);
      return await this.#isSameEpoch();
    } catch {
      return true;
    }
  }

  /** What is `listed` yields to what has just happened, so that a new pod does not wait for a whole catch-up. */
  put(slot: string, parcel: Parcel, listed: boolean): void {
    this.#wanted.add(slot);
    this.#queue.add(slot, { change: "changed", parcel }, listed);
  }

  bury(slot: string, last?: Parcel): void {
    this.#wanted.delete(slot);
    this.#queue.add(slot, { change: "deleted", parcel: last });
  }

  /** The object has another address now, which is no deletion. */
  withdraw(slot: string): void {
    this.#wanted.delete(slot);
    this.#queue.add(slot, { change: "moved" });
  }

  /** Every object of the kind has been put. Ends those that are left over, and then marks the list complete. */
  async complete(kind: Kind, existingUids: Set<string | undefined>): Promise<void> {
    await this.#queue.released;
    const prefix = `${kindToken(kind)}.`;
    for (const [slot, { uid }] of this.#holdings.bySlot) {
      if (!slot.startsWith(prefix) || this.#wanted.has(slot) || this.#queue.has(slot)) continue;
      if (uid && existingUids.has(uid)) this.withdraw(slot);
      else this.bury(slot);
    }
    await this.#queue.drained(prefix);
    await this.markListed(kind);
  }

  async markListed(kind: Kind): Promise<void> {
    await this.#queue.released;
    await this.#insist(async () => {
      // In a stream that was remade meanwhile, the marker would call deleted all that only the old one held.
      if (await this.#isSameEpoch()) await this.#stream.mark(listedSlot(kind), String(Date.now()));
    });
  }

  async #isSameEpoch(): Promise<boolean> {
    return (await this.#stream.read(EPOCH_SLOT))?.text === this.epoch;
  }

  /** A stream that is new or was damaged gets a new one. */
  async #takeEpoch(damaged: boolean): Promise<void> {
    await ensureStateStream(this.#bus, this.lane);
    if (damaged || !(await this.#stream.read(EPOCH_SLOT))) await this.#stream.mark(EPOCH_SLOT, randomUUID());
    this.epoch = (await this.#stream.read(EPOCH_SLOT))?.text;
  }

  async #perform(slot: string, step: Step): Promise<void> {
    const held = await this.#holdings.lookUp(slot);
    if (step.change === "moved") {
      if (held && this.#term.isLive()) await this.#withdraw(slot, held);
      this.#holdings.bySlot.delete(slot);
    } else if (step.change === "deleted") {
      await this.#bury(slot, step.parcel);
    } else {
      const parcel = this.#fitting(step.parcel);
      const [uid, version] = [parcel.object.metadata.uid, versionOf(parcel.json)];
      if (held?.version === version) return;
      if (held && held.uid !== uid) await this.#bury(slot);
      this.#holdings.bySlot.set(slot, { sequence: await this.#publish(slot, "changed", parcel), uid, version });
    }
  }

  /** A link will not hear of the end of a pod or a namespace that leaves its lane. A new epoch has it look again. */
  async #withdraw(slot: string, { sequence }: Held): Promise<void> {
    const mayLeaveCopy = [POD, NAMESPACE].some((kind) => slot.startsWith(`${kindToken(kind)}.`));
    if (this.lane.link && mayLeaveCopy) await this.#stream.mark(EPOCH_SLOT, randomUUID());
    await this.#stream.remove(sequence);
  }

  async #bury(slot: string, known?: Parcel): Promise<void> {
    const last = known ?? (await this.#lastParcel(slot));
    if (last) await this.#publish(slot, "deleted", this.#fitting(last));
    this.#holdings.bySlot.delete(slot);
  }

  async #lastParcel(slot: string): Promise<Parcel | undefined> {
    const event = (await this.#stream.read(slot))?.event;
    if (!event || isDeletion(event)) return undefined;
    return { object: event.data, json: JSON.stringify(event.data), shared: event.shared };
  }

  /** Fenced by the slot's last sequence, and sent only while this process knows that it leads. */
  async #publish(slot: string, change: Change, { object, json, shared }: Parcel): Promise<number> {
    const { cluster, link } = this.lane;
    const text = eventText(envelopeOf(object, change, { cluster, link, shared, time: new Date() }), json);
    for (let fence = this.#holdings.bySlot.get(slot)?.sequence ?? 0; this.#term.isLive(); ) {
      const sequence = await this.#stream.putText(slot, text, fence, change === "deleted");
      if (sequence !== undefined) return sequence;
      // A tombstone is there, or the last word of an earlier leader, which is older than this leader's list.
      fence = (await this.#stream.read(slot))?.sequence ?? 0;
    }
    throw new Error("this process no longer leads");
  }

  #fitting(parcel: Parcel): Parcel {
    const why = whyTooLarge(parcel.json, this.#bus.server.maxPayload);
    if (!why) return parcel;
    const { kind, metadata } = parcel.object;
    this.#bus.log.warn({ kind, namespace: metadata.namespace, object: metadata.name }, `too large for the bus: ${why}`);
    const object = standIn(parcel.object, why);
    return { ...parcel, object, json: JSON.stringify(object) };
  }

  /** Tries until it works or the term ends. */
  async #insist(action: () => Promise<void>): Promise<void> {
    for (const { signal } = this.#term; !signal.aborted; await pause(500, signal)) {
      try {
        return await action();
      } catch (error) {
        const complaint = `cannot publish ${this.lane.cluster}'s events: ${messageOf(error)}; retrying`;
        if (!this.#bus.connected || !this.#term.isLive() || complaint === this.#complaint) continue;
        this.#complaint = complaint;
        this.#bus.log.warn({ link: this.lane.link }, complaint);
      }
    }
  }
}
