// A host pod that still waits for its node must not start there once the link no longer lends it. The link's selector
// in the pod's affinity would not do: a kubelet that restarts stops the running pods whose affinity no longer holds.
import { isFinished, isLent, isTerminating, LABEL, type LinkContext, NODE, POD, type Pod } from "podferry";
import { pinnedNodeOf, TIMERS, tenantUidOf, withdrawnUid } from "podferry/policy";

/** Withdraws a host pod that waits for a node that is not lent, and tells whether it did. */
export async function withdrawIfTakenBack(hostPod: Pod, context: LinkContext): Promise<boolean> {
  const node = awaitedNode(hostPod);
  const ageMs = context.now.getTime() - Date.parse(hostPod.metadata.creationTimestamp ?? "");
  const isJustMade = ageMs < TIMERS.justMadePodMs && !hostPod.status?.conditions?.length;
  if (!node || isJustMade || !(await isTakenBack(node, context))) return false;
  await withdraw(hostPod, context);
  return true;
}

/** Withdraws every host pod that waits for the node, if that is not lent. */
export async function withdrawAllFrom(node: string, context: LinkContext): Promise<void> {
  if (!(await isTakenBack(node, context))) return;
  const waiting = await context.host.list(POD, { where: (hostPod) => awaitedNode(hostPod) === node });
  for (const hostPod of waiting) await withdraw(hostPod, context);
}

function awaitedNode(hostPod: Pod): string | undefined {
  const isWaiting = !hostPod.spec.nodeName && !isTerminating(hostPod) && !isFinished(hostPod);
  return isWaiting && tenantUidOf(hostPod) ? pinnedNodeOf(hostPod) : undefined;
}

async function isTakenBack(name: string, { link, host }: LinkContext): Promise<boolean> {
  const { state, object: node } = await host.get(NODE, { name });
  return node ? !(await isLent(node, link, host)) : state === "deleted";
}

/**
 * Deletes an unscheduled host pod without disrupting its tenant pod. The UID label is changed first, which succeeds
 * only if the pod still has no node. Neither site then takes it for the tenant pod's host pod, so the tenant pod waits
 * as if it had never had one.
 */
async function withdraw(hostPod: Pod, { target }: LinkContext): Promise<void> {
  const labels = { [LABEL.tenantUid]: withdrawnUid(tenantUidOf(hostPod) ?? "") };
  await target.delete(await target.patch(hostPod, { metadata: { labels } }));
}
