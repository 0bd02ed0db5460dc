import {
  CONFIG_MAP,
  isFinished,
  isKind,
  isTerminating,
  type KubeObject,
  NODE,
  POD,
  type Pod,
  wasSeen,
} from "../../shared/k8s/mod.ts";
import { isHostPodOf } from "../../shared/policy/mod.ts";
import { type Change, LABEL, type Side } from "../../shared/protocol/mod.ts";
import type { MemoryCluster } from "../../shared/testing/memory/mod.ts";
import { restartsOf } from "./kubelet.ts";
import { HOME, NODE_NAME } from "./setting.ts";
import type { Timeline } from "./timeline.ts";

export type Invariant =
  | "no pod runs twice"
  | "no live pod is deleted"
  | "no status goes backwards"
  | "no orphan remains"
  | "the clusters agree"
  | "writes stop";

export interface Violation {
  invariant: Invariant;
  detail: string;
}

/** The stated exception: a pod that has been known to run for less than this may be made again. */
const BLIND_MS = 5000;
const PHASE_RANKS: Record<string, number> = { Pending: 0, Running: 1, Succeeded: 2, Failed: 2 };

/** Sees every change of both clusters as it is made, and holds podferry's to the invariants. */
export class Referee {
  violation?: Violation;
  /** While a write of podferry's is being made: when it was sent. */
  sentAt?: number;
  /** A fence cannot protect an empty subject, so an older view of a node may then show for a moment. */
  busWasErased = false;
  readonly #timeline: Timeline;
  readonly #clusters: Record<Side, MemoryCluster>;
  /** By tenant UID: how many host pods it has had, and when its status first showed one. */
  readonly #turns = new Map<string | undefined, number>();
  readonly #seenAt = new Map<string | undefined, number>();
  /** The UIDs of the host pods that were there when their tenant pods began to terminate. */
  readonly #awaited = new Set<string | undefined>();

  constructor(timeline: Timeline, clusters: Record<Side, MemoryCluster>) {
    [this.#timeline, this.#clusters] = [timeline, clusters];
    for (const side of ["tenant", "host"] as const) {
      clusters[side].onChange((change, object, before) => {
        const beginsToEnd = isTerminating(object) && !before?.metadata.deletionTimestamp;
        // An API server gives a finished pod no grace period.
        if (side === "tenant" && isKind(POD, object) && beginsToEnd && !isFinished(object)) {
          this.#awaited.add(this.#hostPodOf(object)?.metadata.uid);
        }
        if (this.sentAt === undefined) return;
        if (isKind(POD, object)) this.#judge(side, change, object, before as Pod | undefined);
        else if (object.kind !== CONFIG_MAP.kind) this.#judgeSurroundings(object, before);
      });
    }
  }

  blow(invariant: Invariant, detail: string): void {
    this.violation ??= { invariant, detail };
  }

  /** For when all is quiet. */
  inspect(): void {
    const { tenant, host } = this.#clusters;
    for (const hostPod of host.all(POD)) {
      const owner = this.#tenantPodOf(hostPod);
      if (!owner || (isFinished(owner) && !isFinished(hostPod))) this.blow("no orphan remains", nameOf(hostPod));
    }
    for (const pod of tenant.all(POD)) {
      if (isTerminating(pod)) this.blow("no orphan remains", `${nameOf(pod)} never finishes terminating`);
      const hostPod = this.#hostPodOf(pod);
      if (!isFinished(pod)) this.#compare(nameOf(pod), summaryOf(pod), hostPod && summaryOf(hostPod));
    }
    const [mirror, node] = [tenant, host].map((cluster) => cluster.peek(NODE, { name: NODE_NAME }));
    this.#compare("the node", mirror?.metadata.labels?.revision, node?.metadata.labels?.revision);
    const isNeeded = tenant.all(POD).some((pod) => pod.spec.volumes && !isFinished(pod));
    const [original, copy] = [tenant, host].map((cluster) => cluster.all(CONFIG_MAP)[0]?.data?.revision);
    if (isNeeded) this.#compare("the ConfigMap", original, copy);
    else if (copy !== undefined) this.blow("no orphan remains", "the ConfigMap's copy");
  }

  #compare(what: string, inTenant: string | undefined, onHost: string | undefined): void {
    if (inTenant === onHost) return;
    this.blow("the clusters agree", `${what} is ${inTenant} in the tenant, and ${onHost} on the host`);
  }

  #judge(side: Side, change: Change, pod: Pod, before: Pod | undefined): void {
    const ends = change === "deleted" || (isTerminating(pod) && before !== undefined && !isTerminating(before));
    if (!before) this.#judgeCreation(pod);
    else if (!ends && side === "tenant") this.#judgeStatus(pod, before);
    else if (ends && side === "tenant") this.#judgeTenantDeletion(before);
    else if (ends) this.#judgeHostDeletion(before);
  }

  /** A mirror or a host namespace. */
  #judgeSurroundings({ kind, metadata }: KubeObject, before: KubeObject | undefined): void {
    if (metadata.deletionTimestamp) this.blow("no live pod is deleted", `a ${kind} is deleted from under its pods`);
    const [was, is] = [before?.metadata, metadata].map((each) => Number(each?.labels?.revision ?? 0)) as [
      number,
      number,
    ];
    if (is < was && !this.busWasErased) {
      this.blow("no status goes backwards", `the ${kind} goes from revision ${was} to ${is}`);
    }
  }

  #judgeCreation(hostPod: Pod): void {
    const uid = hostPod.metadata.labels?.[LABEL.tenantUid];
    this.#turns.set(uid, (this.#turns.get(uid) ?? 0) + 1);
    const knownForMs = (this.sentAt ?? 0) - (this.#seenAt.get(uid) ?? Number.POSITIVE_INFINITY);
    if (knownForMs <= BLIND_MS || this.#turns.get(uid) === 1) return;
    this.blow("no pod runs twice", `${uid} is made again, ${Math.round(knownForMs)} ms after it was seen to run`);
  }

  #judgeStatus(pod: Pod, before: Pod): void {
    const { uid } = pod.metadata;
    if (wasSeen(pod) && !this.#seenAt.has(uid)) this.#seenAt.set(uid, this.#timeline.elapsed);
    const [was = "", is = ""] = [before.status?.phase, pod.status?.phase];
    const phaseFalls = was !== is && (PHASE_RANKS[is] ?? 0) <= (PHASE_RANKS[was] ?? 0);
    const isAnothers = (pod.status?.containerStatuses?.[0]?.containerID ?? uid) !== uid;
    if (phaseFalls || isAnothers || (restartsOf(pod) < restartsOf(before) && this.#hadOneTurn(pod))) {
      this.blow("no status goes backwards", `${nameOf(pod)} goes from ${summaryOf(before)} to ${summaryOf(pod)}`);
    }
    const hostPod = this.#hostPodOf(pod);
    const isLive = hostPod?.status?.phase === "Running" && (!isTerminating(pod) || this.#isAwaited(hostPod));
    if (isFinished(pod) && isLive && wasSeen(before) && this.#hadOneTurn(pod)) {
      this.blow("no live pod is deleted", `${nameOf(pod)} is ended while its host pod runs`);
    }
  }

  #judgeTenantDeletion(pod: Pod): void {
    const hostPod = this.#hostPodOf(pod);
    const isWrong = isTerminating(pod)
      ? hostPod && this.#isAwaited(hostPod)
      : !this.#turns.has(pod.metadata.uid) || (hostPod && !isTerminating(hostPod) && this.#hadOneTurn(pod));
    if (isWrong) this.blow("no live pod is deleted", `the tenant's ${nameOf(pod)} is deleted`);
  }

  #judgeHostDeletion(hostPod: Pod): void {
    const owner = this.#tenantPodOf(hostPod);
    if (!owner || isTerminating(owner) || (isFinished(owner) && !(isFinished(hostPod) && this.#hadOneTurn(owner))))
      return;
    this.blow("no live pod is deleted", `the host pod of ${nameOf(owner)}, which is ${summaryOf(owner)}, is deleted`);
  }

  /** The stated exception: a deletion need not wait for a host pod that a replica makes only after it has begun. */
  #isAwaited({ metadata }: Pod): boolean {
    return this.#awaited.has(metadata.uid);
  }

  #hadOneTurn({ metadata }: Pod): boolean {
    return this.#turns.get(metadata.uid) === 1;
  }

  #hostPodOf(pod: Pod): Pod | undefined {
    const found = this.#clusters.host.peek(POD, { namespace: HOME.host, name: pod.metadata.name });
    return isHostPodOf(pod, found) ? found : undefined;
  }

  #tenantPodOf(hostPod: Pod): Pod | undefined {
    const found = this.#clusters.tenant.peek(POD, { namespace: HOME.tenant, name: hostPod.metadata.name });
    return found && isHostPodOf(found, hostPod) ? found : undefined;
  }
}

function nameOf({ metadata }: Pod): string {
  return `${metadata.name} (${metadata.uid})`;
}

export function summaryOf(pod: Pod): string {
  return `${pod.status?.phase}/${restartsOf(pod)} restarts/revision ${pod.metadata.labels?.revision}`;
}
