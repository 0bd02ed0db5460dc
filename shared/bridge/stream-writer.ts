import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import {
  assertLive,
  type Bus,
  FILL,
  NO_ROOM,
  overheadOf,
  type Room,
  type StateStream,
  type Term,
  unlessFull,
} from "../bus/mod.ts";
import { EVENT, isKind, type KubeObject, NAMESPACE, NODE, POD, sameKind } from "../k8s/mod.ts";
import {
  type Change,
  EPOCH_SLOT,
  envelopeOf,
  isDeletion,
  isNote,
  kindToken,
  kindTokenOf,
  listedSlot,
  REFERENCE,
  standIn,
  whyTooLarge,
} from "../protocol/mod.ts";
import { eventText, type Held, type Holdings, versionOf } from "./published-versions.ts";
import { findTombstones } from "./tombstones.ts";

/** An object on its way out. */
export interface Parcel {
  object: KubeObject;
  json: string;
  shared?: true;
}

export type Step = { change: "changed"; parcel: Parcel } | { change: "deleted"; parcel?: Parcel } | { change: "moved" };

type Published = Pick<Held, "sequence" | "size">;

const BULK_BYTES = 32 * 1024;
/** As a part of the stream. Dropping them wakes every key, so it must free enough. */
const TOMBSTONES_WORTH_DROPPING = 0.05;
const SEARCH_MS = 30_000;
const REMOVALS_AT_ONCE = 64;

export interface SlotWriterOptions {
  bus: Bus;
  term: Term;
  stream: StateStream;
  holdings: Holdings;
  room: Room;
}

/** Writes an outlet's steps to its stream. No step waits for room: what does not fit is cut down, or put aside. */
export class SlotWriter {
  /** It has removed something with no tombstone, so the lane needs a new epoch. */
  hasLost = false;
  /** The kinds, by their tokens, whose lists it has unmarked. */
  readonly unlisted = new Set<string>();
  readonly #bus: Bus;
  readonly #term: Term;
  readonly #stream: StateStream;
  readonly #holdings: Holdings;
  readonly #room: Room;
  /** The objects whose newest version the stream has no room for. */
  readonly #waitingForRoom = new Map<string, Parcel>();
  #searchedAt = Number.NEGATIVE_INFINITY;

  constructor({ bus, term, stream, holdings, room }: SlotWriterOptions) {
    this.#bus = bus;
    this.#term = term;
    this.#stream = stream;
    this.#holdings = holdings;
    this.#room = room;
  }

  /** Resizes the stream or drops its tombstones where that is needed, and returns what was put aside and fits now. */
  async makeRoom(): Promise<Map<string, Parcel>> {
    await this.#room.adjust(this.#waitingForRoom.size > 0);
    if (this.#room.isTight) await this.#dropTombstones();
    const fitting = new Map<string, Parcel>();
    let bytes = 0;
    for (const [slot, parcel] of this.#waitingForRoom) {
      const growth = parcel.json.length - (this.#holdings.bySlot.get(slot)?.size ?? 0);
      if (!this.#room.fits(bytes + growth, fillFor(parcel, growth))) continue;
      bytes += growth;
      fitting.set(slot, parcel);
    }
    return fitting;
  }

  async perform(slot: string, step: Step): Promise<void> {
    const held = await this.#holdings.lookUp(slot);
    if (step.change === "moved") {
      if (held) await this.#withdraw(slot, held);
      this.#holdings.bySlot.delete(slot);
    } else if (step.change === "deleted") {
      await this.#bury(slot, step.parcel);
    } else {
      if (held && held.uid !== step.parcel.object.metadata.uid) await this.#bury(slot);
      if (!(await this.#store(slot, this.#fitting(step.parcel)))) return this.#putAside(slot, step.parcel);
    }
    this.#waitingForRoom.delete(slot);
  }

  async #putAside(slot: string, parcel: Parcel): Promise<void> {
    if (!this.#waitingForRoom.has(slot)) this.#warn(parcel.object, NO_ROOM);
    this.#waitingForRoom.set(slot, parcel);
    if (isKind(POD, parcel.object)) await this.#store(slot, stubOf(parcel, NO_ROOM), FILL.stub);
    if (!this.#holdings.bySlot.has(slot)) await this.unlist(kindTokenOf(slot));
  }

  /** Whether the stream has nothing at all of some object of the kind, which must not pass for deleted. */
  lacksSome(kind: string): boolean {
    for (const slot of this.#waitingForRoom.keys()) {
      if (kindTokenOf(slot) === kind && !this.#holdings.bySlot.has(slot)) return true;
    }
    return false;
  }

  /** Until the kind's list is marked complete again, an object that is missing is unknown. */
  async unlist(kind: string): Promise<void> {
    this.unlisted.add(kind);
    const marker = await this.#stream.read(listedSlot(kind));
    if (marker) await this.#stream.remove(marker.sequence);
  }

  /** Resolves with false if the stream has no room for it. */
  async #store(slot: string, parcel: Parcel, fill?: number): Promise<boolean> {
    const version = versionOf(parcel.json);
    if (this.#holdings.bySlot.get(slot)?.version === version) return true;
    const stored = await this.#publish(slot, "changed", parcel, fill);
    if (stored) this.#holdings.bySlot.set(slot, { ...stored, uid: parcel.object.metadata.uid, version });
    return stored !== undefined;
  }

  /** A link will not hear of the end of a pod or a namespace that leaves its lane. A new epoch has it look again. */
  async #withdraw(slot: string, { sequence }: Held): Promise<void> {
    assertLive(this.#term);
    const mayLeaveCopy = [POD, NAMESPACE].some((kind) => kindToken(kind) === kindTokenOf(slot));
    if (this.#stream.lane.link && mayLeaveCopy) await this.#stream.mark(EPOCH_SLOT, randomUUID());
    await this.#stream.remove(sequence);
  }

  /** A deletion never waits for room: its tombstone is cut down, or else the object goes with none. */
  async #bury(slot: string, known?: Parcel): Promise<void> {
    const last = known ?? (await this.#lastParcel(slot));
    const tombstone =
      last &&
      ((await this.#publish(slot, "deleted", this.#fitting(last))) ??
        (await this.#publish(slot, "deleted", stubOf(last, NO_ROOM), FILL.tombstone)));
    const held = this.#holdings.bySlot.get(slot);
    if (last && !tombstone) await this.#drop([{ slot, sequence: held?.sequence }]);
    this.#holdings.bySlot.delete(slot);
  }

  /** Finding them means reading the whole stream, so it takes a sign that there are many, or a stream that refuses much. */
  async #dropTombstones(): Promise<void> {
    const room = this.#room;
    const enough = room.limit * TOMBSTONES_WORTH_DROPPING;
    const isDue = !room.fits(1, FILL.bulk) && performance.now() - this.#searchedAt > SEARCH_MS;
    if (room.tombstoneBytes < enough && !isDue) return;
    this.#searchedAt = performance.now();
    const { delivered, awaited } = await findTombstones(this.#bus, this.#stream, this.#term.signal);
    room.tombstoneBytes = bytesOf(awaited);
    if (bytesOf(delivered) >= enough) await this.#drop(delivered);
    else if (awaited.length > 0) room.tombstoneBytes += bytesOf(delivered);
  }

  /** The lists of their kinds no longer vouch for what is missing, until a new epoch has refilled the stream. */
  async #drop(messages: { slot: string; sequence?: number }[]): Promise<void> {
    assertLive(this.#term);
    this.hasLost = true;
    await this.#stream.mark(EPOCH_SLOT, randomUUID()).catch(unlessFull);
    for (const kind of new Set(messages.map(({ slot }) => kindTokenOf(slot)))) await this.unlist(kind);
    const limit = pLimit(REMOVALS_AT_ONCE);
    await Promise.all(messages.map(({ sequence }) => sequence && limit(() => this.#stream.remove(sequence))));
  }

  async #lastParcel(slot: string): Promise<Parcel | undefined> {
    const event = (await this.#stream.read(slot))?.event;
    if (!event || isDeletion(event)) return undefined;
    return { object: event.data, json: JSON.stringify(event.data), shared: event.shared };
  }

  /** Resolves with nothing if the stream has no room for it. */
  async #publish(slot: string, change: Change, parcel: Parcel, fill?: number): Promise<Published | undefined> {
    const { cluster, link } = this.#stream.lane;
    const { object, json, shared } = parcel;
    const text = eventText(envelopeOf(object, change, { cluster, link, shared, time: new Date() }), json);
    const size = Buffer.byteLength(text);
    const growth = size - (this.#holdings.bySlot.get(slot)?.size ?? -overheadOf(slot));
    const put = (): Promise<number> => this.#putFenced(slot, text, change === "deleted");
    const sequence = await this.#room.spend(growth, fill ?? fillFor(parcel, growth), put).catch(unlessFull);
    return sequence === undefined ? undefined : { sequence, size };
  }

  /** Fenced by the slot's last sequence, and sent only while this process knows that it leads. */
  async #putFenced(slot: string, text: string, isTombstone: boolean): Promise<number> {
    let fence = this.#holdings.bySlot.get(slot)?.sequence ?? 0;
    for (;;) {
      assertLive(this.#term);
      const sequence = await this.#stream.putText(slot, text, fence, isTombstone);
      if (sequence !== undefined) return sequence;
      // A tombstone is there, or the last word of an earlier leader, which is older than this leader's list.
      fence = (await this.#stream.read(slot))?.sequence ?? 0;
    }
  }

  #fitting(parcel: Parcel): Parcel {
    const why = whyTooLarge(parcel.json, this.#bus.server.maxPayload);
    if (!why) return parcel;
    this.#warn(parcel.object, `too large for the bus: ${why}`);
    return stubOf(parcel, why);
  }

  #warn({ kind, metadata }: KubeObject, message: string): void {
    const { link, cluster } = this.#stream.lane;
    this.#bus.log.warn({ link, cluster, kind, namespace: metadata.namespace, object: metadata.name }, message);
  }
}

function stubOf(parcel: Parcel, why: string): Parcel {
  const object = standIn(parcel.object, why);
  return { ...parcel, object, json: JSON.stringify(object) };
}

/** Events are many, and so may be the missing names in one pod. Neither must keep other pods out. */
function fillFor({ object }: Parcel, growth: number): number {
  const isMissingName = isKind(REFERENCE, object) && object.version === undefined;
  if (growth > BULK_BYTES || isMissingName || sameKind(EVENT, object)) return FILL.bulk;
  return isNote(object) || sameKind(NODE, object) || sameKind(NAMESPACE, object) ? FILL.essential : FILL.ordinary;
}

function bytesOf(messages: { size: number }[]): number {
  return messages.reduce((sum, { size }) => sum + size, 0);
}
