import { type Found, isFinished, isTerminating, LABEL, type Pod } from "podferry";
import { wasSeen } from "podferry/k8s";
import { isHostPodOf, isWithdrawn } from "podferry/policy";

export type Step =
  | { do: "nothing" }
  /** Neither pod is left. */
  | { do: "forget" }
  | { do: "create"; tenantPod: Pod }
  /** The host pod of an earlier tenant pod still holds the name. */
  | { do: "queue"; tenantPod: Pod }
  | { do: "follow"; tenantPod: Pod; hostPod: Pod }
  | { do: "delete"; hostPod: Pod; gracePeriodSeconds?: number };

const NOTHING: Step = { do: "nothing" };

/**
 * What to do on the host for one pod's name, given the tenant pod and the host pod. It is pure. status-reflect's
 * `nextStep` is its counterpart in the tenant.
 */
export function nextStep(inTenant: Found<Pod>, onHost: Found<Pod>): Step {
  if (inTenant.state === "unknown" || onHost.state === "unknown") return NOTHING;
  const tenantPod = inTenant.object;
  // A pod of the host's own that has the name is never touched; the attempt to create reports it.
  const hostPod = onHost.object?.metadata.labels?.[LABEL.tenantUid] === undefined ? undefined : onHost.object;

  if (!hostPod) {
    if (!tenantPod) return { do: "forget" };
    const hadHostPod = wasSeen(tenantPod) || isHostPodOf(tenantPod, onHost.last);
    return hadHostPod || isTerminating(tenantPod) ? NOTHING : { do: "create", tenantPod };
  }
  if (!tenantPod || (isWithdrawn(hostPod) && !isTerminating(hostPod))) return deleteStep(hostPod);
  if (!isHostPodOf(tenantPod, hostPod)) {
    const isNext = isTerminating(hostPod) && !wasSeen(tenantPod) && !isTerminating(tenantPod);
    return isNext ? { do: "queue", tenantPod } : deleteStep(hostPod);
  }
  // A grace period of zero would remove the host pod while its containers still run.
  if (isTerminating(tenantPod))
    return deleteStep(hostPod, Math.max(1, tenantPod.metadata.deletionGracePeriodSeconds ?? 0));
  if (isFinished(hostPod) || isTerminating(hostPod)) return NOTHING;
  return isFinished(tenantPod) ? deleteStep(hostPod) : { do: "follow", tenantPod, hostPod };
}

/** A pod that is already terminating is deleted again only to shorten its grace period. */
function deleteStep(hostPod: Pod, gracePeriodSeconds?: number): Step {
  const isShorter =
    gracePeriodSeconds !== undefined && gracePeriodSeconds < (hostPod.metadata.deletionGracePeriodSeconds ?? 0);
  return isTerminating(hostPod) && !isShorter ? NOTHING : { do: "delete", hostPod, gracePeriodSeconds };
}
