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
import { LABEL } from "../../shared/protocol/mod.ts";
import { restartsOf } from "./kubelet.ts";
import type { LinkReferee, Observed, Referee, Write } from "./referee.ts";
import { NODE_NAME } from "./setting.ts";
import { claimNameOf } from "./storage.ts";
import { nameOf, revisionOf, summaryOf } from "./summary.ts";
import { CONFIG_NAME, type Tenant } from "./tenant.ts";
import type { Timeline } from "./timeline.ts";

/** The stated exception: a pod that has been known to run for less than this may be made again. */
const BLIND_MS = 5000;
const PHASE_RANKS: Record<string, number> = { Pending: 0, Running: 1, Succeeded: 2, Failed: 2 };

/** Judges one link's pods, and the mirror and the ConfigMap that they need. */
export class PodReferee implements LinkReferee {
  readonly #referee: Referee;
  readonly #timeline: Timeline;
  readonly #tenant: Tenant;
  /** By tenant UID: how many host pods it has had, and when its status first showed one. */
  readonly #turns = new Map<string | undefined, number>();
  readonly #seenAt = new Map<string | undefined, number>();
  /** The UIDs of the host pods that were there when their tenant pods began to terminate. */
  readonly #awaited = new Set<string | undefined>();

  constructor(referee: Referee, timeline: Timeline, tenant: Tenant) {
    this.#referee = referee;
    this.#timeline = timeline;
    this.#tenant = tenant;
  }

  observe({ side, change, object, before, write }: Observed): void {
    if (write && isKind(NODE, object)) this.#judgeMirror(object, before);
    if (!isKind(POD, object)) return;
    const beginsToEnd = isTerminating(object) && !before?.metadata.deletionTimestamp;
    // An API server gives a finished pod no grace period.
    if (side === "tenant" && beginsToEnd && !isFinished(object)) {
      this.#awaited.add(this.#hostPodOf(object)?.metadata.uid);
    }
    if (!write) return;
    const ends = change === "deleted" || beginsToEnd;
    if (!before) this.#judgeCreation(object, write);
    else if (!ends && side === "tenant") this.#judgeStatus(object, before as Pod);
    else if (ends && side === "tenant") this.#judgeTenantDeletion(before as Pod);
    else if (ends) this.#judgeHostDeletion(before as Pod);
  }

  inspect(): void {
    const referee = this.#referee;
    const tenant = this.#tenant;
    for (const hostPod of tenant.allOnHost(POD)) {
      const owner = this.#tenantPodOf(hostPod);
      if (!owner || (isFinished(owner) && !isFinished(hostPod))) referee.blow("no orphan remains", nameOf(hostPod));
    }
    const pods = tenant.cluster.all(POD);
    for (const pod of pods) {
      if (isTerminating(pod)) referee.blow("no orphan remains", `${nameOf(pod)} never finishes terminating`);
      const hostPod = this.#hostPodOf(pod);
      // Whether a pod may still wait for its volume is for the claims' referee to say.
      if (!hostPod && claimNameOf(pod) && !wasSeen(pod)) continue;
      if (!isFinished(pod)) referee.compare(nameOf(pod), summaryOf(pod), hostPod && summaryOf(hostPod));
    }

    const mirror = tenant.cluster.peek(NODE, { name: NODE_NAME });
    const node = tenant.host.peek(NODE, { name: NODE_NAME });
    referee.compare(`${tenant.name}'s node`, mirror && summaryOf(mirror), node && summaryOf(node));

    const what = `${tenant.name}'s ConfigMap`;
    const copy = tenant.allOnHost(CONFIG_MAP)[0];
    const isNeeded = pods.some((pod) => pod.spec.volumes?.[0]?.configMap && !isFinished(pod));
    if (isNeeded) referee.compare(what, tenant.own(CONFIG_MAP, CONFIG_NAME)?.data?.revision, copy?.data?.revision);
    else if (copy) referee.blow("no orphan remains", `the copy of ${what}`);
  }

  #judgeMirror(mirror: KubeObject, before: KubeObject | undefined): void {
    const was = before ? revisionOf(before) : 0;
    const is = revisionOf(mirror);
    if (is < was && !this.#referee.busWasErased) {
      this.#referee.blow("no status goes backwards", `${nameOf(mirror)} goes from revision ${was} to ${is}`);
    }
  }

  #judgeCreation(hostPod: Pod, { sentAt }: Write): void {
    const uid = hostPod.metadata.labels?.[LABEL.tenantUid];
    this.#turns.set(uid, (this.#turns.get(uid) ?? 0) + 1);
    const knownForMs = sentAt - (this.#seenAt.get(uid) ?? Number.POSITIVE_INFINITY);
    if (knownForMs <= BLIND_MS || this.#turns.get(uid) === 1) return;
    this.#referee.blow(
      "no pod runs twice",
      `${uid} is made again, ${Math.round(knownForMs)} ms after it was seen to run`,
    );
  }

  #judgeStatus(pod: Pod, before: Pod): void {
    const { uid } = pod.metadata;
    if (wasSeen(pod) && !this.#seenAt.has(uid)) this.#seenAt.set(uid, this.#timeline.elapsed);
    const was = before.status?.phase ?? "";
    const is = pod.status?.phase ?? "";
    const phaseFalls = was !== is && (PHASE_RANKS[is] ?? 0) <= (PHASE_RANKS[was] ?? 0);
    const isAnothers = (pod.status?.containerStatuses?.[0]?.containerID ?? uid) !== uid;
    if (phaseFalls || isAnothers || (restartsOf(pod) < restartsOf(before) && this.#hadOneTurn(pod))) {
      this.#referee.blow(
        "no status goes backwards",
        `${nameOf(pod)} goes from ${summaryOf(before)} to ${summaryOf(pod)}`,
      );
    }
    const hostPod = this.#hostPodOf(pod);
    const isLive = hostPod?.status?.phase === "Running" && (!isTerminating(pod) || this.#isAwaited(hostPod));
    if (isFinished(pod) && isLive && wasSeen(before) && this.#hadOneTurn(pod)) {
      this.#referee.blow("no live pod is deleted", `${nameOf(pod)} is ended while its host pod runs`);
    }
  }

  #judgeTenantDeletion(pod: Pod): void {
    const hostPod = this.#hostPodOf(pod);
    const isWrong = isTerminating(pod)
      ? hostPod && this.#isAwaited(hostPod)
      : !this.#turns.has(pod.metadata.uid) || (hostPod && !isTerminating(hostPod) && this.#hadOneTurn(pod));
    if (isWrong) this.#referee.blow("no live pod is deleted", `the tenant's ${nameOf(pod)} is deleted`);
  }

  #judgeHostDeletion(hostPod: Pod): void {
    const owner = this.#tenantPodOf(hostPod);
    if (!owner || isTerminating(owner)) return;
    const holdsResult = isFinished(hostPod) && this.#hadOneTurn(owner);
    if (isFinished(owner) && !holdsResult) return;
    this.#referee.blow(
      "no live pod is deleted",
      `the host pod of ${nameOf(owner)}, which is ${summaryOf(owner)}, is deleted`,
    );
  }

  /** The stated exception: a deletion need not wait for a host pod that a replica makes only after it has begun. */
  #isAwaited({ metadata }: Pod): boolean {
    return this.#awaited.has(metadata.uid);
  }

  #hadOneTurn({ metadata }: Pod): boolean {
    return this.#turns.get(metadata.uid) === 1;
  }

  #hostPodOf(pod: Pod): Pod | undefined {
    const found = this.#tenant.onHost(POD, pod.metadata.name);
    return isHostPodOf(pod, found) ? found : undefined;
  }

  #tenantPodOf(hostPod: Pod): Pod | undefined {
    const found = this.#tenant.own(POD, hostPod.metadata.name);
    return found && isHostPodOf(found, hostPod) ? found : undefined;
  }
}
