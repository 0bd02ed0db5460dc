import {
  addResources,
  conditionOf,
  isFinished,
  type Kind,
  POD,
  type Pod,
  podRequests,
  type Resources,
  sameJson,
} from "../../k8s/mod.ts";
import { MIRROR_REFUSALS, type MirrorRefusals, REASON } from "../../protocol/mod.ts";
import type { Index, IndexedCluster } from "./index.ts";

/** What one pod adds to its mirror's sum. */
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

/** Sums, for each mirror, the tenant's pods that are bound to it and that do not run there. */
export class RefusalIndex implements Index {
  readonly kind = MIRROR_REFUSALS;
  readonly sources = [POD];
  readonly #cluster: IndexedCluster;
  /** By the pod's key. */
  readonly #entries = new Map<string, Entry>();

  constructor(cluster: IndexedCluster) {
    this.#cluster = cluster;
  }

  update(_kind: Kind, key: string, pod: Pod | undefined): string[] {
    const before = this.#entries.get(key);
    const entry = pod && this.#cluster.forwardingOf(pod) && entryOf(pod);
    if (sameJson(before, entry)) return [];
    if (entry) this.#entries.set(key, entry);
    else this.#entries.delete(key);
    return [before, entry].flatMap((each) => each?.mirror ?? []);
  }

  keys(): string[] {
    return [...this.#entries.values()].map(({ mirror }) => mirror);
  }

  get(name: string): MirrorRefusals | undefined | "unknown" {
    if (!this.#cluster.listed(POD)) return "unknown";
    const entries = [...this.#entries.values()].filter(({ mirror }) => mirror === name);
    if (entries.length === 0) return undefined;
    const requests = entries.map((entry) => entry.requests ?? {}).reduce(addResources, {});
    const failures = entries.flatMap(({ placementFailedAt }) => placementFailedAt ?? []);
    return { ...MIRROR_REFUSALS, metadata: { name }, requests, placementFailedAt: failures.sort().at(-1) };
  }

  /** Each publication is a write to a mirror, so they come in rounds. */
  gapMs(): number {
    return 0;
  }
}

function entryOf(pod: Pod): Entry | undefined {
  const mirror = pod.spec.nodeName ?? "";
  const reason = pod.status?.reason;
  if (!isFinished(pod)) return REFUSED.has(reason) ? { mirror, requests: podRequests(pod) } : undefined;
  if (reason !== REASON.unschedulable) return undefined;
  return { mirror, placementFailedAt: conditionOf(pod, "DisruptionTarget")?.lastTransitionTime };
}
