import type { Logger } from "../../../shared/diagnostics/mod.ts";
import { type AnyObject, NODE } from "../../../shared/k8s/mod.ts";
import {
  type CloudEvent,
  clusterOf,
  envelopeOf,
  eventType,
  isDeletion,
  isVirtual,
  type Published,
  subjectOf,
  trim,
} from "../../../shared/protocol/mod.ts";
import { objectKey } from "../history/mod.ts";
import { type CallObserver, Calls } from "./calls.ts";
import type { Present } from "./present.ts";
import { isInLane } from "./reading-live.ts";
import type { Routes } from "./routes.ts";

/**
 * Runs a function against the clusters. As in `up`, a superseded state is skipped unless the function wants every
 * one, so an object is handled once, as it is now: the past decides only which objects are.
 */
export class LiveRun {
  readonly calls: Calls;
  readonly #routes: Routes;
  readonly #present: Present;
  readonly #wantsEvery: boolean;
  /** The last event of each object that may still exist. */
  readonly #open = new Map<string, CloudEvent>();

  constructor(routes: Routes, present: Present, wantsEvery: boolean, observer: CallObserver, log: Logger) {
    this.#routes = routes;
    this.#present = present;
    this.#wantsEvery = wantsEvery;
    this.calls = new Calls(routes, (instance, report) => present.environmentFor(instance, report, log), observer);
  }

  remember(): void {}

  async take(event: CloudEvent): Promise<void> {
    // A pod that gets a mirror leaves its cluster's own lane, and no event says so.
    if (event.link?.startsWith(`${clusterOf(event)}:`)) this.#open.delete(objectKey({ ...event, link: undefined }));
    if (!this.#routes.ofEvent(event).some((published) => this.#routes.instancesWokenBy(published).length > 0)) return;
    if (this.#wantsEvery) await this.#deliver(event);
    this.#open.set(objectKey(event), event);
    if (!isDeletion(event) || !isDeletion(await this.#now(event))) return;
    this.#open.delete(objectKey(event));
    if (!this.#wantsEvery) await this.#deliver(event);
  }

  /** The present has the last word. */
  async finish(signal: AbortSignal): Promise<void> {
    for (const event of this.#open.values()) {
      if (signal.aborted) return;
      const now = await this.#now(event);
      if (!this.#wantsEvery || now.id !== event.id) await this.#deliver(now);
    }
  }

  async #deliver(event: CloudEvent): Promise<void> {
    for (const published of this.#routes.ofEvent(event)) {
      for (const call of this.calls.callsFor(published)) await this.calls.make(call);
    }
  }

  /** The event that says how this one's object is now. Of what only the bus holds, nothing newer may be known. */
  async #now(event: CloudEvent): Promise<CloudEvent> {
    const { data, link, emitter } = event;
    const { lane } = this.#routes.ofEvent(event)[0] as Published;
    const gone = isDeletion(event) ? event : { ...event, id: `${event.id}.deleted`, type: eventType(data, "deleted") };
    const cluster = isVirtual(data) || emitter ? undefined : this.#present.cluster(lane);
    if (!cluster) {
      const stored = await this.#present.state(lane).read(subjectOf(lane, data, data.metadata));
      return stored ? (stored.event ?? event) : gone;
    }
    const object = await cluster.get(data, data.metadata);
    const ofLink = this.#routes.links.find(({ name }) => name === link && lane.side === "tenant");
    if (!object || !(await isInLane(object, ofLink, (name) => cluster.get(NODE, { name })))) return gone;
    const origin = { cluster: lane.cluster, link: lane.link, time: new Date() };
    const envelope = envelopeOf(object, "changed", origin);
    return envelope.id === event.id ? event : { ...envelope, data: trim(object, false) as AnyObject };
  }
}
