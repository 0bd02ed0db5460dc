// Explains an unbound claim that the host cannot: its namespace is outside the link, or its class is not lent.
import { type LinkContext, NAMESPACE, NODE, type ObjectName, type Outcome, recordEvent } from "podferry";
import { classNameOf, STORAGE_CLASS, selectedNodeOf, VOLUME_CLAIM, type VolumeClaim } from "podferry/k8s";
import { CLAIM_REASON, involved, isMirrorOf, LENT_CLASSES, REASON, TIMERS, warningEvent } from "podferry/policy";

export async function explainUnheard(name: ObjectName, context: LinkContext): Promise<Outcome> {
  const { link, tenant, now } = context;
  const { object: claim } = await tenant.get(VOLUME_CLAIM, name);
  // An empty name asks for a volume that was made by hand.
  if (!claim || claim.spec?.volumeName || classNameOf(claim) === "") return undefined;
  // Such a volume, the class, or the news of the namespace may be only a moment away.
  const leftMs = Date.parse(claim.metadata.creationTimestamp ?? "") + TIMERS.claimPatienceMs - now.getTime();
  if (leftMs > 0) return { againInMs: leftMs };
  // A link's lane has only the namespaces that it covers.
  const home = link.pods.namespaces && (await tenant.get(NAMESPACE, { name: name.namespace ?? "" }));
  return home?.state === "deleted" ? explainOutside(claim, context) : explainMissingClass(claim, context);
}

async function explainOutside(claim: VolumeClaim, context: LinkContext): Promise<Outcome> {
  const { link, tenant } = context;
  const { object: node } = await tenant.get(NODE, { name: selectedNodeOf(claim) ?? "" });
  if (!node || !isMirrorOf(link, node)) return undefined;
  const message =
    `namespace ${claim.metadata.namespace} does not match the link's pods.namespaces, so the claim gets no volume on ` +
    `${link.host}: label the namespace, or keep the pod off that host's mirrors`;
  return warn(claim, { reason: REASON.notForwarded, message }, context);
}

/** Kubernetes says only that the class is not found. */
async function explainMissingClass(claim: VolumeClaim, context: LinkContext): Promise<Outcome> {
  const { link, tenant, host } = context;
  const name = classNameOf(claim);
  if (name && (await tenant.get(STORAGE_CLASS, { name })).state !== "deleted") return undefined;
  if (name && (await tenant.get(STORAGE_CLASS, { name }, { from: "live" })).object) return undefined;

  const { object: lent } = await host.get(LENT_CLASSES, { name: link.host });
  if (!lent) return { waitingFor: `the list of ${link.host}'s classes` };
  if (lent.classes.some((each) => (name ? each.name === name : each.isDefault))) {
    return { waitingFor: "its class to be mirrored" };
  }
  const cause = name
    ? `${link.host} does not lend ${link.tenant} the class ${name}`
    : `the claim names no class, and ${link.host} lends ${link.tenant} no default`;
  const message =
    `${cause}, and lends ${lent.classes.map((each) => each.name).join(", ") || "none"}: use another, or ask its ` +
    "owner to add one to the link's storage.classes";
  return warn(claim, { reason: CLAIM_REASON.classNotLent, message }, context);
}

async function warn(
  claim: VolumeClaim,
  why: { reason: string; message: string },
  context: LinkContext,
): Promise<Outcome> {
  await recordEvent(warningEvent(involved(claim), why, context.now), context);
  return { againInMs: TIMERS.verdictEventRenewalMs };
}
