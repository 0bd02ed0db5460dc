// Only a kubelet ends a pod's graceful deletion. On a dead node, a host pod would hold its name for ever.
import { type Found, hasStatus, isReady, type LinkContext, NODE, type Outcome, POD, type Pod } from "podferry";
import { isHostPodOf, TIMERS } from "podferry/policy";

const LONGEST_TIMER_MS = 3_600_000;

/** Deletes a terminating host pod by force, if its tenant pod is gone, its grace has passed and its node is not Ready. */
export async function releaseFromDeadNode(inTenant: Found<Pod>, hostPod: Pod, context: LinkContext): Promise<Outcome> {
  const { link, tenant, target, now } = context;
  const { deletionTimestamp, deletionGracePeriodSeconds } = hostPod.metadata;
  const node = hostPod.spec.nodeName;
  // With no grace left, only finalizers keep the pod.
  if (!deletionTimestamp || !deletionGracePeriodSeconds || !node) return undefined;
  const graceLeftMs = Date.parse(deletionTimestamp) - now.getTime();
  if (graceLeftMs > 0) return { againInMs: Math.min(graceLeftMs, LONGEST_TIMER_MS) };
  if (!isAbandoned(hostPod, inTenant) || !(await isDead(node, context))) return { againInMs: TIMERS.deadNodeRecheckMs };

  if (!isAbandoned(hostPod, await tenant.get(POD, hostPod.metadata, { from: "live" }))) {
    return { waitingFor: `the bus to agree with ${link.tenant}, where the pod is still there` };
  }
  return target.delete(hostPod, { gracePeriodSeconds: 0 });
}

/**
 * A tenant pod that is only terminating still waits for its containers, as it would on one of the tenant's own nodes.
 * One with no grace period left has been force-deleted, by its owner or by the pod garbage collector, and only a
 * finalizer keeps it.
 */
function isAbandoned(hostPod: Pod, { state, object: tenantPod }: Found<Pod>): boolean {
  if (!tenantPod) return state === "deleted";
  return !isHostPodOf(tenantPod, hostPod) || tenantPod.metadata.deletionGracePeriodSeconds === 0;
}

async function isDead(name: string, { host }: LinkContext): Promise<boolean> {
  const onBus = await host.get(NODE, { name });
  if (onBus.state === "unknown" || (onBus.object && isReady(onBus.object))) return false;
  // The first release's RBAC for this function has no `get` on nodes.
  const { object: node } = await host
    .get(NODE, { name }, { from: "live" })
    .catch((error) => (hasStatus(error, 403) ? onBus : Promise.reject(error)));
  return !node || !isReady(node);
}
