import {
  ANNOTATION,
  asRefusal,
  POD_VERDICT,
  type Pod,
  REASON,
  schedulingGatesOf,
  whyUnschedulable,
} from "../../shared/model/mod.ts";
import { type LinkContext, type Outcome, tell } from "../../shared/sdk/mod.ts";
import { carryChanges } from "./carry-changes.ts";

/** Looks after a host pod that exists: its placement, and the tenant's later changes. */
export async function follow(tenantPod: Pod, hostPod: Pod, context: LinkContext): Promise<Outcome> {
  const timer = await followPlacement(tenantPod, hostPod, context);
  if ([tenantPod, hostPod].some(({ metadata }) => metadata.annotations?.[ANNOTATION.tooLarge])) return timer;
  try {
    return (await carryChanges(tenantPod, hostPod, context)) ?? timer;
  } catch (error) {
    const message = asRefusal(error, context.link.host)?.message;
    // A pod has one verdict, and the one on its placement comes first.
    if (message && hostPod.spec.nodeName) await tell(tenantPod, { reason: REASON.changeRefused, message }, context);
    throw error;
  }
}

async function followPlacement(tenantPod: Pod, hostPod: Pod, context: LinkContext): Promise<Outcome> {
  const [unschedulable, gates] = [whyUnschedulable(hostPod), schedulingGatesOf(hostPod)];
  const shown = tenantPod.status?.reason;
  if (unschedulable) return awaitPlacement(tenantPod, unschedulable, context);
  if (gates.length > 0) {
    const message = `${context.link.host} holds the pod behind the scheduling gate ${gates.join(" and ")}`;
    await tell(tenantPod, { reason: REASON.gated, message }, context);
  } else if (shown && shown !== REASON.noToken) {
    await context.retract(POD_VERDICT, tenantPod.metadata);
  }
}

/** The time counts from podferry's first sight of it: the condition's own also covers the time behind a gate. */
async function awaitPlacement(tenantPod: Pod, why: string, context: LinkContext): Promise<Outcome> {
  const { host, pods } = context.link;
  const refusal = { reason: REASON.unschedulable, message: `${host} cannot place the pod: ${why}` };
  const { since, final } = await tell(tenantPod, refusal, context, pods.placementTimeoutMs);
  return final ? undefined : { againInMs: Date.parse(since) + pods.placementTimeoutMs - context.now.getTime() };
}
