import { type CloudEvent, isDeletion } from "../../../shared/protocol/mod.ts";

/** One lane's copy of an event may be this many events behind another's. */
const RECENT = 5000;

/** Whether the event is about an object of the whole cluster, which may be in its own lane and in each link's. */
export function isClusterWide({ link, shared }: CloudEvent): boolean {
  return link === undefined || shared === true;
}

/** A key that all the events of one object share. */
export function objectKey(event: CloudEvent): string {
  const { source, link, data, subject } = event;
  return `${source} ${isClusterWide(event) ? "" : link} ${data.apiVersion} ${data.kind} ${subject}`;
}

/**
 * Recognises events that say nothing new: those that a relist publishes again, and each link's copy of a cluster-wide
 * event.
 */
export class Repeats {
  readonly #newest = new Map<string, string>();
  #recent = new Set<string>();
  #earlier = new Set<string>();

  isRepeat(event: CloudEvent): boolean {
    const key = objectKey(event);
    if (this.#newest.get(key) === event.id) return true;
    if (isClusterWide(event) && this.#wasRecent(`${key} ${event.id}`)) return true;
    // A pod that is bound to a mirror moves from its cluster's lane to a link's, and no event marks the move.
    if (!isClusterWide(event)) this.#newest.delete(objectKey({ ...event, link: undefined }));
    if (isDeletion(event)) this.#newest.delete(key);
    else this.#newest.set(key, event.id);
    return false;
  }

  #wasRecent(version: string): boolean {
    if (this.#recent.has(version) || this.#earlier.has(version)) return true;
    this.#recent.add(version);
    if (this.#recent.size === RECENT) {
      this.#earlier = this.#recent;
      this.#recent = new Set();
    }
    return false;
  }
}
