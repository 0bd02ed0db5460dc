// A pod's claims, as the host claims that its host pod mounts.
import { hasStatus, type LinkContext, type Outcome, type Pod, Refusal, tell } from "podferry";
import { claimUsesOf, VOLUME_CLAIM, type Volume, type VolumeClaim } from "podferry/k8s";
import { ANNOTATION, MOST_CLAIMS_OF_A_POD, REASON, TIMERS } from "podferry/policy";
import { boundAt } from "./bound-at.ts";
import { resolveClaim } from "./resolve-claim.ts";

/** By the name of the pod's volume. A volume that `pods.volumes` lets through as it is has none. */
export type HostClaims = Map<string, VolumeClaim>;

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
    const claimName = hostClaims.get(volume.name)?.metadata.name;
    if (!claimName) return volume;
    return { name: volume.name, persistentVolumeClaim: { ...volume.persistentVolumeClaim, claimName } };
  };
  return { ...pod, spec: { ...pod.spec, volumes: pod.spec.volumes?.map(onHost) } };
}

/** Comes before the host pod, so that no host claim is ever taken for empty while a pod may have written to it. */
export async function markUsed(hostClaims: HostClaims, { host, target }: LinkContext): Promise<void> {
  for (const hostClaim of hostClaims.values()) {
    if (isUsed(hostClaim)) continue;
    try {
      await target.patch(hostClaim, { metadata: { annotations: { [ANNOTATION.used]: "true" } } });
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      // Another pod of the same claim may have been first.
      const { object: live } = await host.get(VOLUME_CLAIM, hostClaim.metadata, { from: "live" });
      if (!live || live.metadata.uid !== hostClaim.metadata.uid || !isUsed(live)) throw error;
    }
  }
}

function isUsed({ metadata }: VolumeClaim): boolean {
  return metadata.annotations?.[ANNOTATION.used] !== undefined;
}
