// A claim whose selected node will give it no volume goes back to the scheduler, as any provisioner would send it.
import { type CloudEvent, type LinkContext, NODE, type Outcome, parseKey, servedClassOf } from "podferry";
import { SELECTED_NODE, selectedNodeOf, VOLUME_CLAIM } from "podferry/k8s";
import { ANNOTATION, awaits, isHandedBack, TIMERS, volumeNameFor } from "podferry/policy";

export async function withdrawSelection({ time }: CloudEvent, context: LinkContext): Promise<Outcome> {
  const { key, link, tenant, host, target, now } = context;
  const name = parseKey(key);
  const { object: claim } = await tenant.get(VOLUME_CLAIM, name);
  const selected = claim && selectedNodeOf(claim);
  if (!selected || claim.spec?.volumeName || !(await servedClassOf(claim, context))) return undefined;

  const { object: hostClaim } = await host.get(VOLUME_CLAIM, { ...name, name: volumeNameFor(claim) });
  if (hostClaim && isHandedBack(hostClaim) && awaits(claim, hostClaim, link)) {
    // The scheduler may select the same node again, and the host must be able to tell that from no change.
    const annotations = { [SELECTED_NODE]: null, [ANNOTATION.givenUp]: hostClaim.metadata.uid };
    await target.patch(claim, { metadata: { annotations } });
    return undefined;
  }
  const isOverdue = now.getTime() - Date.parse(time) >= TIMERS.unboundClaimRecheckMs;
  if (!isOverdue || (await exists(selected, context))) return { againInMs: TIMERS.unboundClaimRecheckMs };
  await target.patch(claim, { metadata: { annotations: { [SELECTED_NODE]: null } } });
}

/** State lacks the mirrors of the tenant's other links. */
async function exists(name: string, { tenant }: LinkContext): Promise<boolean> {
  if ((await tenant.get(NODE, { name })).state !== "deleted") return true;
  return (await tenant.get(NODE, { name }, { from: "live" })).state === "present";
}
