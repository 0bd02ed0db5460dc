import { type LinkContext, type ObjectName, type Outcome, recordEvent } from "podferry";
import { classNameOf, STORAGE_CLASS, VOLUME_CLAIM } from "podferry/k8s";
import { CLAIM_REASON, involved, LENT_CLASSES, TIMERS, warningEvent } from "podferry/policy";

/**
 * A claim whose class the tenant lacks gets no node, so no host ever hears of it. Kubernetes says only that the class
 * is not found.
 */
export async function explainMissingClass(name: ObjectName, context: LinkContext): Promise<Outcome> {
  const { link, tenant, host, now } = context;
  const { object: claim } = await tenant.get(VOLUME_CLAIM, name);
  const className = claim && classNameOf(claim);
  // An empty name asks for a volume that was made by hand.
  if (!claim || claim.spec?.volumeName || className === "") return undefined;
  if (className && (await tenant.get(STORAGE_CLASS, { name: className })).state !== "deleted") return undefined;
  // Such a volume, or the class itself, may be only a moment away.
  const leftMs = Date.parse(claim.metadata.creationTimestamp ?? "") + TIMERS.claimPatienceMs - now.getTime();
  if (leftMs > 0) return { againInMs: leftMs };
  if (className && (await tenant.get(STORAGE_CLASS, { name: className }, { from: "live" })).object) return undefined;

  const { object: lent } = await host.get(LENT_CLASSES, { name: link.host });
  if (!lent) return { waitingFor: `the list of ${link.host}'s classes` };
  if (lent.classes.some((each) => (className ? each.name === className : each.isDefault))) {
    return { waitingFor: "its class to be mirrored" };
  }
  const cause = className
    ? `${link.host} does not lend ${link.tenant} the class ${className}`
    : `the claim names no class, and ${link.host} lends ${link.tenant} no default`;
  const message =
    `${cause}, and lends ${lent.classes.map((each) => each.name).join(", ") || "none"}: use another, or ask its ` +
    "owner to add one to the link's storage.classes";
  await recordEvent(warningEvent(involved(claim), { reason: CLAIM_REASON.classNotLent, message }, now), context);
  return { againInMs: TIMERS.verdictEventRenewalMs };
}
