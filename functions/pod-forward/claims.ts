// A pod's claims, as the host claims that its host pod mounts.
import { hasStatus, type LinkContext, type Outcome, type Pod, Refusal, tell } from "podferry";
import {
  claimUsesOf,
  conditionOf,
  type PersistentVolume,
  VOLUME_CLAIM,
  type Volume,
  type VolumeClaim,
} from "podferry/k8s";
import { ANNOTATION, MOST_CLAIMS_OF_A_POD, mayHoldData, REASON, TIMERS } from "podferry/policy";
import { boundAt } from "./bound-at.ts";
import { type Mount, resolveClaim } from "./resolve-claim.ts";

/** By the name of the pod's volume. A volume that `pods.volumes` lets through as it is has none. */
export type HostClaims = Map<string, Mount>;

/** With `wait`, the pod cannot start yet. */
export async function hostClaimsOf(pod: Pod, context: LinkContext): Promise<{ found: HostClaims; wait?: Outcome }> {
  const found: HostClaims = new Map();
  const uses = context.link.storage ? claimUsesOf(pod) : [];
  if (uses.length > MOST_CLAIMS_OF_A_POD) {
    throw new Refusal(REASON.tooLarge, `the pod has ${uses.length} claims, and may have ${MOST_CLAIMS_OF_A_POD}`);
  }
  for (const use of uses) {
    const resolved = await resolveClaim(pod, use, context);
    if (resolved === "unknown") return { found, wait: { waitingFor: "the lists of claims and volumes" } };
    if (resolved instanceof Refusal) return { found, wait: await tellIfLate(pod, resolved, context) };
    if (resolved !== "as it is") found.set(use.volume, resolved);
  }
  return { found };
}

async function tellIfLate(pod: Pod, refusal: Refusal, context: LinkContext): Promise<Outcome> {
  if (context.now.getTime() - boundAt(pod) >= TIMERS.claimPatienceMs) await tell(pod, refusal, context);
  return { waitingFor: `a volume: ${refusal.message}` };
}

export function withHostClaims(pod: Pod, hostClaims: HostClaims): Pod {
  if (hostClaims.size === 0) return pod;
  const onHost = (volume: Volume): Volume => {
    const claimName = hostClaims.get(volume.name)?.hostClaim.metadata.name;
    if (!claimName) return volume;
    return { name: volume.name, persistentVolumeClaim: { ...volume.persistentVolumeClaim, claimName } };
  };
  return { ...pod, spec: { ...pod.spec, volumes: pod.spec.volumes?.map(onHost) } };
}

/** The bus may show a new pod beside the claim that had its claim's name before, whose data the pod must not get. */
export async function hasOutdatedClaim(pod: Pod, hostClaims: HostClaims, { tenant }: LinkContext): Promise<boolean> {
  for (const mount of hostClaims.values()) {
    if (wasProvisionedFor(pod, mount)) continue;
    const { object: live } = await tenant.get(VOLUME_CLAIM, mount.claim.metadata, { from: "live" });
    if (live?.metadata.uid !== mount.claim.metadata.uid) return true;
  }
  return false;
}

/**
 * A claim's first pod costs no read. A scheduler binds a pod only after podferry has seen and served its claim, and a
 * claim that got its node for a pod outlasts that pod.
 */
function wasProvisionedFor(pod: Pod, { claim, hostClaim }: Mount): boolean {
  if (mayHoldData(hostClaim)) return false;
  const isScheduled = conditionOf(pod, "PodScheduled")?.status === "True";
  return isScheduled || claim.metadata.annotations?.[ANNOTATION.selectedFor] === pod.metadata.uid;
}

/** Comes before the host pod, so that no host claim is ever taken for empty while a pod may have written to it. */
export async function markUsed(hostClaims: HostClaims, { host, target }: LinkContext): Promise<void> {
  for (const { standIn, hostClaim } of hostClaims.values()) {
    if (isMarked(hostClaim, standIn)) continue;
    try {
      const annotations = { [ANNOTATION.used]: "true", [ANNOTATION.standIn]: standIn.metadata.uid };
      await target.patch(hostClaim, { metadata: { annotations } });
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      // Another pod of the same claim may have been first.
      const { object: live } = await host.get(VOLUME_CLAIM, hostClaim.metadata, { from: "live" });
      if (!live || live.metadata.uid !== hostClaim.metadata.uid || !isMarked(live, standIn)) throw error;
    }
  }
}

/** A stand-in that is restored from a backup has a new UID, and its first pod marks the host claim again. */
function isMarked({ metadata: { annotations = {} } }: VolumeClaim, standIn: PersistentVolume): boolean {
  return annotations[ANNOTATION.used] !== undefined && annotations[ANNOTATION.standIn] === standIn.metadata.uid;
}
