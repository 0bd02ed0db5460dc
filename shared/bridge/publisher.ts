import { randomUUID } from "node:crypto";
import { pause } from "../async/mod.ts";
import {
  assertLive,
  type Bus,
  deleteStateStream,
  type Room,
  roomOf,
  StateStream,
  type Term,
  unlessFull,
} from "../bus/mod.ts";
import { messageOf } from "../diagnostics/mod.ts";
import type { Kind } from "../k8s/mod.ts";
import { EPOCH_SLOT, kindToken, type Lane, listedSlot } from "../protocol/mod.ts";
import { letConsumersCatchUp } from "./pacing.ts";
import { SlotQueue } from "./publish-queue.ts";
import { Holdings } from "./published-versions.ts";
import { type Parcel, SlotWriter, type Step } from "./stream-writer.ts";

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
  /** By their tokens. */
  readonly #completeKinds = new Set<string>();
  readonly #queue: SlotQueue<Step>;
  readonly #room: Room;
  readonly #writer: SlotWriter;
  #complaint = "";

  constructor(bus: Bus, lane: Lane, term: Term) {
    this.lane = lane;
    this.#bus = bus;
    this.#term = term;
    this.#stream = new StateStream(bus, lane);
    this.#holdings = new Holdings(this.#stream);
    this.#room = roomOf(bus, lane);
    this.#writer = new SlotWriter({ bus, term, stream: this.#stream, holdings: this.#holdings, room: this.#room });
    this.#queue = new SlotQueue({
      perform: (slot, step) => this.#insist(() => this.#writer.perform(slot, step)),
      breathe: () => letConsumersCatchUp(bus, lane, term.signal),
    });
  }

  /** Starts to publish what is urgent, and the backlog once it knows what the stream holds. */
  async open(damaged: boolean): Promise<void> {
    await this.#insist(() => this.#takeEpoch(damaged));
    this.#queue.start();
    await this.#insist(async () => {
      await this.#room.ensure();
      await this.#holdings.survey(this.#term.signal);
      if (this.#holdings.hadJunk && (await this.#isSameEpoch())) await this.#takeEpoch(true);
    });
    this.#queue.releaseBacklog();
  }

  /** Makes room where that is needed. Resolves with false once the stream has lost anything. */
  async tend(): Promise<boolean> {
    try {
      await this.#room.ensure();
      if (this.#writer.hasLost || !(await this.#isSameEpoch())) return false;
      if (!this.#term.isLive()) return true;
      for (const kind of this.#writer.unlisted) if (this.#completeKinds.has(kind)) await this.#markUnlessLacking(kind);
      for (const [slot, parcel] of await this.#writer.makeRoom()) {
        if (!this.#queue.has(slot)) this.#queue.add(slot, { change: "changed", parcel }, true);
      }
    } catch {
      // NATS is out of reach, and the next look tells what it still has.
    }
    return !this.#writer.hasLost;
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
    this.#completeKinds.add(kindToken(kind));
    await this.#insist(() => this.#markUnlessLacking(kindToken(kind)));
  }

  async #markUnlessLacking(kind: string): Promise<void> {
    const writer = this.#writer;
    writer.unlisted.add(kind);
    // In a stream that was remade meanwhile, the marker would call deleted all that only the old one held.
    if (!(await this.#isSameEpoch()) || writer.hasLost || writer.lacksSome(kind)) return;
    assertLive(this.#term);
    await this.#stream.mark(listedSlot(kind), String(Date.now()));
    if (writer.lacksSome(kind)) await writer.unlist(kind);
    else writer.unlisted.delete(kind);
  }

  async #isSameEpoch(): Promise<boolean> {
    return (await this.#stream.read(EPOCH_SLOT))?.text === this.epoch;
  }

  /** A stream that is new or was damaged gets a new one. */
  async #takeEpoch(damaged: boolean): Promise<void> {
    await this.#room.ensure();
    if (damaged || !(await this.#stream.read(EPOCH_SLOT))) {
      const isMarked = await this.#stream.mark(EPOCH_SLOT, randomUUID()).then(() => true, unlessFull);
      if (!isMarked) {
        assertLive(this.#term);
        await deleteStateStream(this.#bus, this.lane);
        throw new Error("its state stream was full to the brim, and is made anew");
      }
    }
    this.epoch = (await this.#stream.read(EPOCH_SLOT))?.text;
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
