import { type CloudEvent, isDeletion } from "../../../shared/protocol/mod.ts";

/** One lane's copy of an event may be this many events behind another's. */
const RECENT = 5000;

/** Whether the event is about an object of the whole cluster, which may be in its own lane and in each link's. */
export function isClusterWide({ link, shared }: CloudEvent): boolean {
  return link === undefined || shared === true;
}

/** Tells an object's events from all others'. */
export function objectKey(event: CloudEvent): string {
  const { source, link, data, subject } = event;
  return `${source} ${isClusterWide(event) ? "" : link} ${data.apiVersion} ${data.kind} ${subject}`;
}

/** Knows the events that say nothing new: those of a relist, and the links' copies of a cluster's. */
export class Repeats {
  readonly #newest = new Map<string, string>();
  #recent = new Set<string>();
  #earlier = new Set<string>();

  isRepeat(event: CloudEvent): boolean {
    const key = objectKey(event);
    if (this.#newest.get(key) === event.id) return true;
    if (isClusterWide(event) && this.#wasRecent(`${key} ${event.id}`)) return true;
    // A pod that gets a mirror leaves its cluster's own lane, and no event says so.
    if (!isClusterWide(event)) this.#newest.delete(objectKey({ ...event, link: undefined }));
    if (isDeletion(event)) this.#newest.delete(key);
    else this.#newest.set(key, event.id);
    return false;
  }

  #wasRecent(version: string): boolean {
    if (this.#recent.has(version) || this.#earlier.has(version)) return true;
    if (this.#recent.add(version).size === RECENT) [this.#earlier, this.#recent] = [this.#recent, new Set()];
    return false;
  }
}
