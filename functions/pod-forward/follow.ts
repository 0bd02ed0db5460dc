import {
  ANNOTATION,
  asRefusal,
  lastWritten,
  POD_VERDICT,
  type Pod,
  REASON,
  tryEach,
  whyUnschedulable,
  withOwnPatch,
} from "../../shared/model/mod.ts";
import type { LinkContext, Outcome } from "../../shared/sdk/mod.ts";
import { type Change, changesFor } from "./changes.ts";
import { awaitedCopy } from "./dependencies.ts";
import { hostPodFor } from "./host-pod.ts";
import { tell } from "./verdict.ts";

/** Looks after a host pod that exists: its placement, and the tenant's later changes. */
export async function follow(tenantPod: Pod, hostPod: Pod, context: LinkContext): Promise<Outcome> {
  const unschedulable = whyUnschedulable(hostPod);
  const timer = unschedulable ? await awaitPlacement(tenantPod, unschedulable, context) : undefined;
  if (!unschedulable && tenantPod.status?.reason) await context.retract(POD_VERDICT, tenantPod.metadata);
  if ([tenantPod, hostPod].some(({ metadata }) => metadata.annotations?.[ANNOTATION.tooLarge])) return timer;
  try {
    return (await carryChanges(tenantPod, hostPod, context)) ?? timer;
  } catch (error) {
    const message = asRefusal(error, context.link.host)?.message;
    if (message && !unschedulable) await tell(tenantPod, { reason: REASON.changeRefused, message }, context);
    throw error;
  }
}

/** The time counts from podferry's first sight of it: the condition's own also covers the time behind a gate. */
async function awaitPlacement(tenantPod: Pod, why: string, context: LinkContext): Promise<Outcome> {
  const { host, pods } = context.link;
  const refusal = { reason: REASON.unschedulable, message: `${host} cannot place the pod: ${why}` };
  const { since, final } = await tell(tenantPod, refusal, context, pods.placementTimeoutMs);
  return final ? undefined : { againInMs: Date.parse(since) + pods.placementTimeoutMs - context.now.getTime() };
}

async function carryChanges(tenantPod: Pod, seen: Pod, context: LinkContext): Promise<Outcome> {
  const { link, target } = context;
  const pod = withOwnPatch(tenantPod, link);
  const changes = changesFor(seen, hostPodFor(pod, link, seen.spec.nodeName ?? ""), tenantPod);
  let hostPod = seen;
  let waitingFor: string | undefined;

  const make = async ({ patch, subresource, record }: Change): Promise<void> => {
    if (subresource === "ephemeralcontainers") waitingFor = await awaitedCopy(pod, context);
    if (subresource === "ephemeralcontainers" && waitingFor) return;
    if (subresource) hostPod = await target.patch(hostPod, patch, { type: "strategic", subresource });
    if (!record) return;
    const { metadata, ...rest }: { metadata?: { annotations?: object } } = subresource ? {} : patch;
    const annotations = {
      ...metadata?.annotations,
      [ANNOTATION.written]: JSON.stringify({ ...lastWritten(hostPod), ...record }),
    };
    hostPod = await target.patch(hostPod, { ...rest, metadata: { ...metadata, annotations } }, { type: "strategic" });
  };
  await tryEach(changes.map((change) => () => make(change)));
  return waitingFor ? { waitingFor } : undefined;
}
