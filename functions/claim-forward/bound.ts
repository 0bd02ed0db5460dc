// A bound claim is expanded, or told that its volume is lost.
import { type LinkContext, type Outcome, Refusal } from "podferry";
import { PERSISTENT_VOLUME, parseQuantity, VOLUME_CLAIM, type VolumeClaim } from "podferry/k8s";
import { ANNOTATION, mayBeSecondStandIn, REASON, recordedIn, whyLost } from "podferry/policy";
import { checkLent } from "./refusals.ts";

export async function followBound(claim: VolumeClaim, context: LinkContext): Promise<Outcome> {
  const { link, tenant, host, target } = context;
  const { object: standIn } = await tenant.get(PERSISTENT_VOLUME, { name: claim.spec?.volumeName ?? "" });
  const record = standIn && recordedIn(standIn);
  if (!record || standIn.spec?.claimRef?.uid !== claim.metadata.uid) return undefined;
  const known = await host.get(VOLUME_CLAIM, record);
  if (known.state === "unknown") return undefined;
  const seemsLost = whyLost(standIn, known.object, link.host) !== undefined;
  const { object: hostClaim } = seemsLost ? await host.get(VOLUME_CLAIM, record, { from: "live" }) : known;
  const lost = whyLost(standIn, hostClaim, link.host);
  if (lost) throw new Refusal(REASON.volumeLost, lost);

  if (!hostClaim) return undefined;
  // A stand-in that its claim is bound to is the owner's, so its order must count even if no pod ever marks it.
  if (standIn.status?.phase === "Bound" && mayBeSecondStandIn(standIn, hostClaim)) {
    await target.patch(hostClaim, { metadata: { annotations: { [ANNOTATION.standIn]: standIn.metadata.uid } } });
    // That change wakes this key again.
    return undefined;
  }
  const storage = sizeToAskFor(claim, hostClaim);
  if (!storage) return undefined;
  const isKnown = await checkLent(hostClaim.spec?.storageClassName, context);
  if (!isKnown) return { waitingFor: `the list of ${link.host}'s classes` };
  // The claim was read before the host claim, which a faster replica may have given a newer size in between.
  const { object: newest } = await tenant.get(VOLUME_CLAIM, claim.metadata);
  if (newest?.metadata.resourceVersion !== claim.metadata.resourceVersion) return { againInMs: 0 };
  await target.patch(hostClaim, { spec: { resources: { requests: { storage } } } });
}

/** A size that the volume has already needs nothing. A lower one than the last may follow an expansion that failed. */
function sizeToAskFor(claim: VolumeClaim, hostClaim: VolumeClaim): string | undefined {
  const wanted = claim.spec?.resources?.requests?.storage;
  const asked = hostClaim.spec?.resources?.requests?.storage;
  const capacity = hostClaim.status?.capacity?.storage;
  if (!wanted || !asked || !capacity) return undefined;
  const size = parseQuantity(wanted);
  return size > parseQuantity(capacity) && size !== parseQuantity(asked) ? wanted : undefined;
}
