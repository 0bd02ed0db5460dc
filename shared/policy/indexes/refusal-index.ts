import type { Store } from "../../bridge/store.ts";
import {
  addResources,
  conditionOf,
  isFinished,
  type Pod,
  podRequests,
  type Resources,
  sameJson,
} from "../../k8s/mod.ts";
import { MIRROR_REFUSALS, type MirrorRefusals, REASON } from "../../protocol/mod.ts";

/** What one pod adds to its mirror's note. */
interface Entry {
  mirror: string;
  requests?: Resources;
  placementFailedAt?: string;
}

/** With these, a pod has a host pod or will soon have one, and so keeps its room as it would at home. */
const KEEPS_ITS_ROOM: string[] = [
  REASON.missingReference,
  REASON.waitingForCopy,
  REASON.changeRefused,
  REASON.unschedulable,
  REASON.gated,
  REASON.nameInUse,
];
const REFUSED = new Set<string | undefined>(Object.values(REASON).filter((reason) => !KEEPS_ITS_ROOM.includes(reason)));
/** Each publication is a write to a mirror. */
const PUBLISH_MS = 1000;

/** Sums, for each mirror, the tenant's pods that are bound to it and that do not run there. */
export class RefusedPods {
  readonly store: Store<MirrorRefusals>;
  readonly #entries = new Map<string, Entry>();
  readonly #changedMirrors = new Set<string>();

  constructor(store: Store<MirrorRefusals>) {
    this.store = store;
  }

  /** `pod` is unset unless it is on a mirror. */
  track(key: string, pod: Pod | undefined): void {
    const before = this.#entries.get(key);
    const entry = pod && entryOf(pod);
    if (sameJson(before, entry)) return;
    if (entry) this.#entries.set(key, entry);
    else this.#entries.delete(key);
    if (this.#changedMirrors.size === 0 && this.store.isComplete) setTimeout(() => this.#publish(), PUBLISH_MS).unref();
    if (before) this.#changedMirrors.add(before.mirror);
    if (entry) this.#changedMirrors.add(entry.mirror);
  }

  /** The pods' list is complete, so the sums are right from now on. */
  start(): void {
    if (this.store.isComplete) return;
    this.#publish();
    this.store.complete();
  }

  #publish(): void {
    const notes = new Map<string, MirrorRefusals>();
    for (const { mirror, requests = {}, placementFailedAt } of this.#entries.values()) {
      if (!this.#changedMirrors.has(mirror)) continue;
      const note = notes.get(mirror) ?? { ...MIRROR_REFUSALS, metadata: { name: mirror }, requests: {} };
      note.requests = addResources(note.requests, requests);
      if ((placementFailedAt ?? "") > (note.placementFailedAt ?? "")) note.placementFailedAt = placementFailedAt;
      notes.set(mirror, note);
    }
    for (const mirror of this.#changedMirrors) {
      const note = notes.get(mirror);
      if (note) this.store.set(note);
      else this.store.remove(mirror);
    }
    this.#changedMirrors.clear();
  }
}

function entryOf(pod: Pod): Entry | undefined {
  const mirror = pod.spec.nodeName ?? "";
  const reason = pod.status?.reason;
  if (!isFinished(pod)) return REFUSED.has(reason) ? { mirror, requests: podRequests(pod) } : undefined;
  if (reason !== REASON.unschedulable) return undefined;
  return { mirror, placementFailedAt: conditionOf(pod, "DisruptionTarget")?.lastTransitionTime };
}
