import { type Kind, type KubeObject, keyOf } from "../k8s/mod.ts";
import { subjectOf } from "../protocol/mod.ts";
import type { Place } from "../routing/router.ts";
import { type Packed, Packer, unpack } from "./packer.ts";
import type { Publisher } from "./publisher.ts";
import type { Parcel } from "./stream-writer.ts";

export interface Item {
  uid?: string;
  version?: string;
  namespace?: string;
  nodeName?: string;
  /** Unset for what no link can ever be given. */
  json?: Packed;
  subjects: { lane: string; subject: string }[];
}

export interface StoreOptions<T> {
  kind: Kind;
  /** The open publishers, by lane. */
  publishers: Map<string, Publisher>;
  placesOf(object: T): Place[];
  keeps?(object: T): boolean;
  /** Whether, as part of a list, it may yield to what has just happened. */
  canWait?(object: T): boolean;
  /** Told before the publishers are, so that what is derived from an object is published ahead of it. */
  onChange?(key: string, object: T | undefined): void;
}

/** The objects of one kind, each kept in the lanes where it belongs. It can address them again with no new list. */
export class Store<T extends KubeObject = KubeObject> {
  readonly items = new Map<string, Item>();
  /** Whether it has ever held a complete list. */
  isComplete = false;
  readonly #options: StoreOptions<T>;
  readonly #packer = new Packer();

  constructor(options: StoreOptions<T>) {
    this.#options = options;
  }

  set(object: T, listed = false): void {
    const { kind, publishers, placesOf, keeps, canWait, onChange } = this.#options;
    const { uid, resourceVersion: version, namespace } = object.metadata;
    const key = keyOf(object.metadata);
    if (this.items.has(key) && this.items.get(key)?.uid !== uid) this.remove(key);
    const before = this.items.get(key)?.subjects ?? [];
    const json = (keeps?.(object) ?? true) ? JSON.stringify(object) : undefined;
    const { nodeName } = (object as { spec?: { nodeName?: string } }).spec ?? {};
    const item: Item = {
      uid,
      version,
      namespace,
      nodeName,
      json: json ? this.#packer.pack(json) : undefined,
      subjects: [],
    };
    // This keeps the items in the order of their bundles, which are then unpacked once each.
    this.items.delete(key);
    this.items.set(key, item);
    onChange?.(key, object);
    const waits = listed && (canWait?.(object) ?? false);
    item.subjects = placesOf(object).map((place) => {
      const subject = subjectOf(place.lane, kind, place.object.metadata, place.shared);
      publishers.get(place.lane.id)?.put(subject, parcelOf(place, place.object === object ? json : undefined), waits);
      return { lane: place.lane.id, subject };
    });
    for (const { lane, subject } of before) {
      if (!item.subjects.some((now) => now.lane === lane && now.subject === subject))
        publishers.get(lane)?.withdraw(subject);
    }
  }

  /** `last` is the object as it ended, where that was seen. */
  remove(key: string, last?: T): void {
    const { publishers, placesOf, onChange } = this.#options;
    const item = this.items.get(key);
    if (!item) return;
    this.items.delete(key);
    const places = last ? placesOf(last) : [];
    for (const { lane, subject } of item.subjects) {
      const place = places.find((each) => each.lane.id === lane);
      publishers.get(lane)?.bury(subject, place && parcelOf(place));
    }
    onChange?.(key, undefined);
  }

  /** Addresses objects again, after a change in what their addresses depend on. */
  readdress(affected: (item: Item) => boolean = () => true, listed = false): void {
    for (const [key, item] of [...this.items].filter(([, each]) => affected(each))) {
      if (item.json && this.items.get(key) === item) this.set(JSON.parse(unpack(item.json)), listed);
    }
  }

  /** Declares that nothing exists but what the store holds. */
  complete(publishers: Iterable<Publisher> = this.#options.publishers.values()): void {
    this.isComplete = true;
    const uids = new Set([...this.items.values()].map(({ uid }) => uid));
    for (const publisher of publishers) void publisher.complete(this.#options.kind, uids);
  }

  /** Gives a publisher that has just opened all that belongs in it. */
  refill(publisher: Publisher): void {
    this.readdress(({ subjects }) => subjects.some(({ lane }) => lane === publisher.lane.id), true);
    if (this.isComplete) this.complete([publisher]);
  }
}

function parcelOf({ object, shared }: Place, json = JSON.stringify(object)): Parcel {
  return { object, json, shared };
}
