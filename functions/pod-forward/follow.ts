import { hasStatus, type LinkContext, type Outcome, type Pod, Refusal, tell } from "podferry";
import { schedulingGatesOf, whyUnschedulable } from "podferry/k8s";
import { ANNOTATION, asRefusal, boundedMessage, POD_VERDICT, REASON, type RefusedContainer } from "podferry/policy";
import { carryChanges, carryOnlyDroppedMarks, MOST_NEW_CONTAINERS } from "./carry-changes.ts";
import { missingEphemeralContainers } from "./changes.ts";
import { withdrawIfTakenBack } from "./take-back.ts";

/** Reconciles a host pod that exists: reports on its placement, and applies the tenant's later changes. */
export async function follow(tenantPod: Pod, hostPod: Pod, context: LinkContext): Promise<Outcome> {
  if (await withdrawIfTakenBack(hostPod, context)) return undefined;
  const timer = await followPlacement(tenantPod, hostPod, context);
  if ([tenantPod, hostPod].some(({ metadata }) => metadata.annotations?.[ANNOTATION.tooLarge])) {
    await carryOnlyDroppedMarks(tenantPod, hostPod, context);
    return timer;
  }
  const at = context.now.toISOString();
  const refuse = async (refusal: Refusal, refusedContainers: RefusedContainer[]): Promise<never> => {
    const verdict = { reason: REASON.changeRefused, message: refusal.message, refusedContainers };
    // A pod has one verdict, and the one on its placement comes first.
    if (hostPod.spec.nodeName) await tell(tenantPod, verdict, context);
    throw new Refusal(refusal.reason, boundedMessage(refusal.message));
  };

  const { refused, waitingFor } = await carryChanges(tenantPod, hostPod, context).catch(async (error) => {
    const refusal = asRefusal(error, context.link.host);
    if (!refusal || hasStatus(error, 404)) throw error;
    // A server error may be temporary, so no ephemeral container is reported as refused because of it.
    if (!(error instanceof Refusal)) return refuse(refusal, []);
    // A patch does not fit the pod, so none of its changes can be made.
    await carryOnlyDroppedMarks(tenantPod, hostPod, context);
    const missing = missingEphemeralContainers(hostPod, tenantPod, tenantPod).slice(0, MOST_NEW_CONTAINERS);
    return refuse(
      error,
      missing.map(({ name }) => ({ name, message: error.message, at })),
    );
  });
  const [first] = refused.values();
  if (!first) return waitingFor ? { waitingFor } : timer;
  return refuse(
    first,
    [...refused].flatMap(([{ adds }, { message }]) => (adds ? [{ name: adds, message, at }] : [])),
  );
}

async function followPlacement(tenantPod: Pod, hostPod: Pod, context: LinkContext): Promise<Outcome> {
  const unschedulable = whyUnschedulable(hostPod);
  const gates = schedulingGatesOf(hostPod);
  const shown = tenantPod.status?.reason;
  if (unschedulable) return awaitPlacement(tenantPod, unschedulable, context);
  if (gates.length > 0) {
    const message = `${context.link.host} holds the pod behind the scheduling gate ${gates.join(" and ")}`;
    await tell(tenantPod, { reason: REASON.gated, message }, context);
  } else if (shown && shown !== REASON.noToken) {
    await context.retract(POD_VERDICT, tenantPod.metadata);
  }
}

/**
 * The timeout counts from when podferry first saw the pod unschedulable, because the condition's own timestamp also
 * covers the time behind a scheduling gate.
 */
async function awaitPlacement(tenantPod: Pod, why: string, context: LinkContext): Promise<Outcome> {
  const { host, pods } = context.link;
  const refusal = { reason: REASON.unschedulable, message: `${host} cannot place the pod: ${why}` };
  const { since, final } = await tell(tenantPod, refusal, context, pods.placementTimeoutMs);
  return final ? undefined : { againInMs: Date.parse(since) + pods.placementTimeoutMs - context.now.getTime() };
}
