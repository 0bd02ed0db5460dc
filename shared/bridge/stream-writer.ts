import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import {
  assertLive,
  type Bus,
  FILL,
  type Leadership,
  NO_ROOM,
  overheadOf,
  type StateStream,
  type StreamCapacity,
  unlessFull,
} from "../bus/mod.ts";
import { EVENT, isKind, type KubeObject, NAMESPACE, NODE, POD, sameKind } from "../k8s/mod.ts";
import {
  type Change,
  EPOCH_SUBJECT,
  envelopeOf,
  isDeletion,
  isVirtual,
  kindToken,
  kindTokenOf,
  listedSubject,
  REFERENCE,
  stubOf,
  whyTooLarge,
} from "../protocol/mod.ts";
import { eventText, type Held, type PublishedVersions, versionOf } from "./published-versions.ts";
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

export interface StreamWriterOptions {
  bus: Bus;
  leadership: Leadership;
  stream: StateStream;
  published: PublishedVersions;
  capacity: StreamCapacity;
}

/** Writes a publisher's steps to its stream. No step waits for room: what does not fit is cut down, or put aside. */
export class StreamWriter {
  /** It has removed something with no tombstone, so the lane needs a new epoch. */
  hasLost = false;
  /** The kinds, by their tokens, whose lists it has unmarked. */
  readonly unlisted = new Set<string>();
  readonly #bus: Bus;
  readonly #leadership: Leadership;
  readonly #stream: StateStream;
  readonly #published: PublishedVersions;
  readonly #capacity: StreamCapacity;
  /** The objects whose newest version the stream has no room for. */
  readonly #waitingForRoom = new Map<string, Parcel>();
  #searchedAt = Number.NEGATIVE_INFINITY;

  constructor({ bus, leadership, stream, published, capacity }: StreamWriterOptions) {
    this.#bus = bus;
    this.#leadership = leadership;
    this.#stream = stream;
    this.#published = published;
    this.#capacity = capacity;
  }

  /** Resizes the stream or drops its tombstones where that is needed, and returns what was put aside and fits now. */
  async makeRoom(): Promise<Map<string, Parcel>> {
    await this.#capacity.adjust(this.#waitingForRoom.size > 0);
    if (this.#capacity.isTight) await this.#dropTombstones();
    const fitting = new Map<string, Parcel>();
    let bytes = 0;
    for (const [subject, parcel] of this.#waitingForRoom) {
      const growth = parcel.json.length - (this.#published.bySubject.get(subject)?.size ?? 0);
      if (!this.#capacity.fits(bytes + growth, fillFor(parcel, growth))) continue;
      bytes += growth;
      fitting.set(subject, parcel);
    }
    return fitting;
  }

  async perform(subject: string, step: Step): Promise<void> {
    const held = await this.#published.lookUp(subject);
    if (step.change === "moved") {
      if (held) await this.#withdraw(subject, held);
      this.#published.bySubject.delete(subject);
    } else if (step.change === "deleted") {
      await this.#bury(subject, step.parcel);
    } else {
      if (held && held.uid !== step.parcel.object.metadata.uid) await this.#bury(subject);
      if (!(await this.#store(subject, this.#fitting(step.parcel)))) return this.#putAside(subject, step.parcel);
    }
    this.#waitingForRoom.delete(subject);
  }

  async #putAside(subject: string, parcel: Parcel): Promise<void> {
    if (!this.#waitingForRoom.has(subject)) this.#warn(parcel.object, NO_ROOM);
    this.#waitingForRoom.set(subject, parcel);
    if (isKind(POD, parcel.object)) await this.#store(subject, asStub(parcel, NO_ROOM), FILL.stub);
    if (!this.#published.bySubject.has(subject)) await this.unlist(kindTokenOf(subject));
  }

  /** Whether the stream has nothing at all of some object of the kind, which must not pass for deleted. */
  lacksSome(kind: string): boolean {
    for (const subject of this.#waitingForRoom.keys()) {
      if (kindTokenOf(subject) === kind && !this.#published.bySubject.has(subject)) return true;
    }
    return false;
  }

  /** Until the kind's list is marked complete again, an object that is missing is unknown. */
  async unlist(kind: string): Promise<void> {
    this.unlisted.add(kind);
    const marker = await this.#stream.read(listedSubject(kind));
    if (marker) await this.#stream.remove(marker.sequence);
  }

  /** Resolves with false if the stream has no room for it. */
  async #store(subject: string, parcel: Parcel, fill?: number): Promise<boolean> {
    const version = versionOf(parcel.json);
    if (this.#published.bySubject.get(subject)?.version === version) return true;
    const stored = await this.#publish(subject, "changed", parcel, fill);
    if (stored) this.#published.bySubject.set(subject, { ...stored, uid: parcel.object.metadata.uid, version });
    return stored !== undefined;
  }

  /** A link will not hear of the end of a pod or a namespace that leaves its lane. A new epoch has it look again. */
  async #withdraw(subject: string, { sequence }: Held): Promise<void> {
    assertLive(this.#leadership);
    const mayLeaveCopy = [POD, NAMESPACE].some((kind) => kindToken(kind) === kindTokenOf(subject));
    if (this.#stream.lane.link && mayLeaveCopy) await this.#stream.mark(EPOCH_SUBJECT, randomUUID());
    await this.#stream.remove(sequence);
  }

  /** A deletion never waits for room: its tombstone is cut down, or else the object goes with none. */
  async #bury(subject: string, known?: Parcel): Promise<void> {
    const last = known ?? (await this.#lastParcel(subject));
    const tombstone =
      last &&
      ((await this.#publish(subject, "deleted", this.#fitting(last))) ??
        (await this.#publish(subject, "deleted", asStub(last, NO_ROOM), FILL.tombstone)));
    const held = this.#published.bySubject.get(subject);
    if (last && !tombstone) await this.#drop([{ subject, sequence: held?.sequence }]);
    this.#published.bySubject.delete(subject);
  }

  /** Finding them means reading the whole stream, so it takes a sign that there are many, or a stream that refuses much. */
  async #dropTombstones(): Promise<void> {
    const capacity = this.#capacity;
    const enough = capacity.limit * TOMBSTONES_WORTH_DROPPING;
    const isDue = !capacity.fits(1, FILL.bulk) && performance.now() - this.#searchedAt > SEARCH_MS;
    if (capacity.tombstoneBytes < enough && !isDue) return;
    this.#searchedAt = performance.now();
    const { delivered, awaited } = await findTombstones(this.#bus, this.#stream, this.#leadership.signal);
    capacity.tombstoneBytes = bytesOf(awaited);
    if (bytesOf(delivered) >= enough) await this.#drop(delivered);
    else if (awaited.length > 0) capacity.tombstoneBytes += bytesOf(delivered);
  }

  /** The lists of their kinds no longer vouch for what is missing, until a new epoch has refilled the stream. */
  async #drop(messages: { subject: string; sequence?: number }[]): Promise<void> {
    assertLive(this.#leadership);
    this.hasLost = true;
    await this.#stream.mark(EPOCH_SUBJECT, randomUUID()).catch(unlessFull);
    for (const kind of new Set(messages.map(({ subject }) => kindTokenOf(subject)))) await this.unlist(kind);
    const limit = pLimit(REMOVALS_AT_ONCE);
    await Promise.all(messages.map(({ sequence }) => sequence && limit(() => this.#stream.remove(sequence))));
  }

  async #lastParcel(subject: string): Promise<Parcel | undefined> {
    const event = (await this.#stream.read(subject))?.event;
    if (!event || isDeletion(event)) return undefined;
    return { object: event.data, json: JSON.stringify(event.data), shared: event.shared };
  }

  /** Resolves with nothing if the stream has no room for it. */
  async #publish(subject: string, change: Change, parcel: Parcel, fill?: number): Promise<Published | undefined> {
    const { cluster, link } = this.#stream.lane;
    const { object, json, shared } = parcel;
    const text = eventText(envelopeOf(object, change, { cluster, link, shared, time: new Date() }), json);
    const size = Buffer.byteLength(text);
    const growth = size - (this.#published.bySubject.get(subject)?.size ?? -overheadOf(subject));
    const put = (): Promise<number> => this.#putFenced(subject, text, change === "deleted");
    const sequence = await this.#capacity.spend(growth, fill ?? fillFor(parcel, growth), put).catch(unlessFull);
    return sequence === undefined ? undefined : { sequence, size };
  }

  /** Fenced by the subject's last sequence, and sent only while this process knows that it leads. */
  async #putFenced(subject: string, text: string, isTombstone: boolean): Promise<number> {
    let fence = this.#published.bySubject.get(subject)?.sequence ?? 0;
    for (;;) {
      assertLive(this.#leadership);
      const sequence = await this.#stream.putText(subject, text, fence, isTombstone);
      if (sequence !== undefined) return sequence;
      // A tombstone is there, or the last word of an earlier leader, which is older than this leader's list.
      fence = (await this.#stream.read(subject))?.sequence ?? 0;
    }
  }

  #fitting(parcel: Parcel): Parcel {
    const why = whyTooLarge(parcel.json, this.#bus.server.maxPayload);
    if (!why) return parcel;
    this.#warn(parcel.object, `too large for the bus: ${why}`);
    return asStub(parcel, why);
  }

  #warn({ kind, metadata }: KubeObject, message: string): void {
    const { link, cluster } = this.#stream.lane;
    this.#bus.log.warn({ link, cluster, kind, namespace: metadata.namespace, object: metadata.name }, message);
  }
}

function asStub(parcel: Parcel, why: string): Parcel {
  const object = stubOf(parcel.object, why);
  return { ...parcel, object, json: JSON.stringify(object) };
}

/** Events are many, and so may be the missing names in one pod. Neither must keep other pods out. */
function fillFor({ object }: Parcel, growth: number): number {
  const isMissingName = isKind(REFERENCE, object) && object.version === undefined;
  if (growth > BULK_BYTES || isMissingName || sameKind(EVENT, object)) return FILL.bulk;
  return isVirtual(object) || sameKind(NODE, object) || sameKind(NAMESPACE, object) ? FILL.essential : FILL.ordinary;
}

function bytesOf(messages: { size: number }[]): number {
  return messages.reduce((sum, { size }) => sum + size, 0);
}
