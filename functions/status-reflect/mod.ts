// Host pod → tenant pod. It does in the tenant what a kubelet would: it writes the pod's status, and finishes its
// deletion. Until a kubelet has reported, the status says what holds the pod up.

import {
  type CloudEvent,
  defineFunction,
  isDeletion,
  isKind,
  isReady,
  isTerminating,
  type LinkContext,
  NODE,
  type ObjectName,
  type Outcome,
  POD,
  type Pod,
  parseKey,
} from "podferry";
import { wasSeen, whyUnschedulable } from "podferry/k8s";
import { isHostPodOf, isJustMade, POD_VERDICT, TIMERS, tenantUidOf, UNFORWARDED_POD } from "podferry/policy";
import { disrupted, ended, heldUp, stillHolds } from "./endings.ts";
import { nextStep } from "./next-step.ts";
import { reflected } from "./reflected.ts";
import { withRefusals } from "./refused-containers.ts";
import { explainUnforwarded, readUnforwarded } from "./unforwarded.ts";
import { writeStatus } from "./write-status.ts";

export default defineFunction({
  on: [
    { side: "host", ...POD, keys: (event) => (saysNothingYet(event) ? [] : [event.subject]) },
    { side: "host", ...POD_VERDICT },
    { side: "tenant", ...POD, keys: (event) => (isUntouched(event) ? [] : [event.subject]) },
    {
      side: "tenant",
      ...UNFORWARDED_POD,
      keys: ({ data, subject }, link) => (data.link === link.name ? [subject] : []),
    },
  ],
  writes: "tenant",
  uses: [
    { ...POD, verbs: ["delete"] },
    { ...POD, subresource: "status", verbs: ["patch"] },
  ],
  perLink: true,
  optimistic: (event) =>
    isKind(POD, event.data) && !!tenantUidOf(event.data) && isJustMade(event, TIMERS.startingPodMs),

  async handle(_event, context) {
    const name = parseKey(context.key);
    const { object: forwarded } = await context.tenant.get(POD, name);
    const unforwarded = forwarded ? undefined : await readUnforwarded(name, context);
    const tenantPod = forwarded ?? unforwarded?.pod;
    if (!tenantPod) return awaitTenantPod(name, context);
    const step = nextStep(tenantPod, await context.host.get(POD, name));

    switch (step.do) {
      case "reflect":
        return reflect(tenantPod, step.hostPod, context);
      case "explain":
        if (unforwarded) return explainUnforwarded(unforwarded, context);
        return explain(tenantPod, step.hostPod, context);
      case "disrupt":
        return disrupt(tenantPod, step.hostPod, context);
      case "finish":
        return finishDeletion(tenantPod, step.last, context);
      case "nothing":
        return undefined;
    }
  },
});

/** A host pod that no kubelet has reported on has no status to reflect. */
function saysNothingYet(event: CloudEvent): boolean {
  const { data } = event;
  return isKind(POD, data) && !wasSeen(data) && !isTerminating(data) && !isDeletion(event);
}

/** A tenant pod that has only just been made has nothing to reflect yet. Its host pod or its verdict wakes the key. */
function isUntouched(event: CloudEvent): boolean {
  const { data } = event;
  return isKind(POD, data) && isJustMade(event) && !wasSeen(data) && !data.status?.reason;
}

/** A tenant pod that returns to the bus in its first seconds wakes no key, so a host pod without one has a timer. */
async function awaitTenantPod(name: ObjectName, { host }: LinkContext): Promise<Outcome> {
  const { object: hostPod } = await host.get(POD, name);
  return hostPod && tenantUidOf(hostPod) && !isTerminating(hostPod)
    ? { againInMs: TIMERS.unseenPodRecheckMs }
    : undefined;
}

async function reflect(tenantPod: Pod, hostPod: Pod, context: LinkContext): Promise<Outcome> {
  const becomesReady = isReady(hostPod) && !isReady(tenantPod);
  const mirror = becomesReady
    ? (await context.tenant.get(NODE, { name: tenantPod.spec.nodeName ?? "" })).object
    : undefined;
  const heldBack = becomesReady && !(mirror && isReady(mirror));
  const { status, againInMs } = await withRefusals(
    tenantPod,
    hostPod,
    reflected(tenantPod, hostPod, !heldBack),
    context,
  );
  await writeStatus(tenantPod, status, context);
  if (heldBack) return { waitingFor: "its mirror to be Ready" };
  return againInMs ? { againInMs } : undefined;
}

/** No kubelet has reported yet. If something holds the pod up, its status says what. */
async function explain(tenantPod: Pod, hostPod: Pod | undefined, context: LinkContext): Promise<Outcome> {
  const found = await context.host.get(POD_VERDICT, tenantPod.metadata);
  const verdict = found.object?.tenantUid === tenantPod.metadata.uid ? found.object : undefined;
  if (!verdict || !stillHolds(verdict, hostPod)) {
    // A verdict that is merely missing may have been lost with the bus, and is about to come again.
    if (hostPod || found.last) await writeStatus(tenantPod, heldUp(tenantPod, undefined), context);
    return undefined;
  }
  if (!verdict.final) {
    await writeStatus(tenantPod, heldUp(tenantPod, verdict), context);
    return;
  }
  const live = await liveHostPod(tenantPod, context);
  if (!live || !whyUnschedulable(live)) return undefined;
  const marked = { ...tenantPod, status: disrupted(tenantPod, verdict, context.now) };
  await writeStatus(tenantPod, { ...heldUp(marked, verdict), phase: "Failed" }, context);
}

async function disrupt(tenantPod: Pod, hostPod: Pod | undefined, context: LinkContext): Promise<Outcome> {
  const { link, target, now } = context;
  const live = await liveHostPod(tenantPod, context);
  if (live && !isTerminating(live)) return stillThere(context);
  const cause = hostPod?.status?.conditions?.find(
    ({ type, status }) => type === "DisruptionTarget" && status === "True",
  );
  const message = `${link.host} removed the pod${cause?.message ? `: ${cause.message}` : ""}`;
  await writeStatus(
    tenantPod,
    disrupted(tenantPod, { reason: cause?.reason ?? "RemovedByHost", message }, now),
    context,
  );
  // The pod's own grace period would be carried to the host, and cut short a longer one that a drain has given it.
  return target.delete(tenantPod, { gracePeriodSeconds: live?.metadata.deletionGracePeriodSeconds || undefined });
}

/** A Job may wait for a terminal phase, so that comes first. */
async function finishDeletion(tenantPod: Pod, last: Pod | undefined, context: LinkContext): Promise<Outcome> {
  if (await liveHostPod(tenantPod, context)) return stillThere(context);
  const { metadata } = await writeStatus(tenantPod, ended(tenantPod, last, context.now), context);
  if (metadata.deletionGracePeriodSeconds !== 0) await context.target.delete(tenantPod, { gracePeriodSeconds: 0 });
}

/** Absence from the bus is never proof. */
async function liveHostPod(tenantPod: Pod, { host }: LinkContext): Promise<Pod | undefined> {
  const { object } = await host.get(POD, tenantPod.metadata, { from: "live" });
  return isHostPodOf(tenantPod, object) ? object : undefined;
}

function stillThere({ link }: LinkContext): Outcome {
  return { waitingFor: `the bus to agree with ${link.host}, where the host pod is still there` };
}
