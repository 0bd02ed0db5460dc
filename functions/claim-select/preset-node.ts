// A pod with a preset `nodeName` never meets the scheduler, which would have selected that node for its claims.
import {
  isFinished,
  isTerminating,
  type LinkContext,
  type ObjectName,
  type Outcome,
  POD,
  servedClassOf,
} from "podferry";
import {
  claimUsesOf,
  mayUse,
  SELECTED_NODE,
  selectedNodeOf,
  VOLUME_CLAIM,
  type VolumeClaim,
  WAITS_FOR_CONSUMER,
  wasSeen,
} from "podferry/k8s";
import { ANNOTATION, MOST_CLAIMS_OF_A_POD } from "podferry/policy";

/** The wait's back-off also paces a node that the host's provisioner hands back again and again. */
export async function selectForPod(name: ObjectName, context: LinkContext): Promise<Outcome> {
  const { tenant, target } = context;
  const { object: pod } = await tenant.get(POD, name);
  if (!pod || wasSeen(pod) || isFinished(pod) || isTerminating(pod)) return undefined;
  const uses = claimUsesOf(pod);
  if (uses.length > MOST_CLAIMS_OF_A_POD) return undefined;

  let unbound: string | undefined;
  for (const use of uses) {
    const { object: claim } = await tenant.get(VOLUME_CLAIM, { ...name, name: use.claimName });
    if (claim?.spec?.volumeName) continue;
    unbound ??= use.claimName;
    if (!claim || !mayUse(pod, use, claim) || !(await needsNode(claim, context))) continue;
    const annotations = { [SELECTED_NODE]: pod.spec.nodeName, [ANNOTATION.selectedFor]: pod.metadata.uid };
    await target.patch(claim, { metadata: { annotations } });
  }
  return unbound === undefined ? undefined : { waitingFor: `its claim ${unbound} to be bound` };
}

async function needsNode(claim: VolumeClaim, context: LinkContext): Promise<boolean> {
  if (selectedNodeOf(claim) || claim.metadata.deletionTimestamp) return false;
  return (await servedClassOf(claim, context))?.volumeBindingMode === WAITS_FOR_CONSUMER;
}
