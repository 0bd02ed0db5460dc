// Tenant pod → host pod. It reads both, next-step.ts decides, and create.ts or follow.ts acts. host-pod.ts is the pure
// translation, and status-reflect carries the status back.
import {
  type CloudEvent,
  CONFIG_MAP,
  defineFunction,
  isDeletion,
  isFinished,
  isKind,
  isTerminating,
  keyOf,
  LABEL,
  type LinkContext,
  NODE,
  type ObjectName,
  type Outcome,
  POD,
  type Pod,
  parseKey,
  SECRET,
  tell,
} from "podferry";
import { VOLUME_CLAIM, wasSeen } from "podferry/k8s";
import {
  hasStorage,
  isHostPodOf,
  isPlaceholder,
  NODE_VIEW,
  POD_VERDICT,
  podOfTokenSecret,
  REASON,
  TIMERS,
  tenantUidOf,
} from "podferry/policy";
import { create } from "./create.ts";
import { releaseFromDeadNode } from "./dead-node.ts";
import { DAEMON_EVICTION, expireEviction, recordEviction } from "./drain.ts";
import { follow } from "./follow.ts";
import { nextStep, type Step } from "./next-step.ts";
import { withdrawAllFrom } from "./take-back.ts";

const TAKEN_BACK = "#taken-back";
const EVICTION = "#eviction";

export default defineFunction({
  on: [
    { side: "tenant", ...POD },
    { side: "host", ...POD },
    { side: "host", ...SECRET, linkOnly: true, metadataOnly: true, keys: keysOfTokenSecret },
    { side: "host", ...NODE_VIEW, keys: keysOfTakenBackNode },
    { side: "host", ...DAEMON_EVICTION, keys: (event) => (isDeletion(event) ? [] : [event.subject + EVICTION]) },
  ],
  writes: "host",
  uses: [
    { ...POD, verbs: ["create", "patch", "delete"] },
    { ...POD, subresource: "status", verbs: ["patch"] },
    { ...POD, subresource: "resize", verbs: ["patch"] },
    { ...POD, subresource: "ephemeralcontainers", verbs: ["patch"] },
    { ...POD, verbs: ["list"], neededFor: ({ demand }) => demand !== undefined },
    { ...NODE, verbs: ["get"] },
    { ...CONFIG_MAP, verbs: ["get"] },
    { ...SECRET, verbs: ["get", "create"] },
    { ...VOLUME_CLAIM, verbs: ["patch"], neededFor: hasStorage },
    { side: "tenant", ...CONFIG_MAP, verbs: ["get"] },
    { side: "tenant", ...SECRET, verbs: ["get"] },
  ],
  perLink: true,
  optimistic: (event) =>
    isKind(POD, event.data) && !tenantUidOf(event.data) && !wasSeen(event.data) && !isDeletion(event),

  handle({ time }, context) {
    const { key } = context;
    if (key.endsWith(TAKEN_BACK)) return withdrawAllFrom(key.slice(0, -TAKEN_BACK.length), context);
    if (key.endsWith(EVICTION)) return expireEviction(parseKey(key.slice(0, -EVICTION.length)), time, context);
    return forward(parseKey(key), context);
  },
});

function keysOfTokenSecret(event: CloudEvent): string[] {
  if (isDeletion(event) || event.shared || event.data.metadata.labels?.[LABEL.unawaited]) return [];
  const pod = podOfTokenSecret(event.data);
  return pod ? [keyOf(pod)] : [];
}

function keysOfTakenBackNode(event: CloudEvent): string[] {
  return event.data.lent && !isDeletion(event) ? [] : [event.subject + TAKEN_BACK];
}

async function forward(name: ObjectName, context: LinkContext): Promise<Outcome> {
  const began = context.now;
  let onHost = await context.host.get(POD, name);
  // placeholder-keep does not run for a link without `demand`, and so cannot delete what it has left.
  if (onHost.object && isPlaceholder(onHost.object) && !context.link.demand)
    return context.target.delete(onHost.object);
  const inTenant = await context.tenant.get(POD, name);
  // A new pod need not wait until the host's whole list is on the bus.
  if (onHost.state === "unknown" && nextStep(inTenant, { state: "deleted" }).do === "create") {
    onHost = await context.host.get(POD, name, { from: "live" });
  }
  await recordEviction(inTenant, onHost, context);
  const step = nextStep(inTenant, onHost);
  const outcome = await perform(step, began, context);
  if (outcome) return outcome;
  const hostPod = onHost.object;
  if (hostPod && isTerminating(hostPod) && tenantUidOf(hostPod)) return releaseFromDeadNode(inTenant, hostPod, context);
  // A host pod that comes and goes in a gap of the host's watch leaves no event. The first status ends this timer.
  const isUnseen = step.do === "create" || (inTenant.object && (await lacksHostPodOnBus(inTenant.object, context)));
  return isUnseen ? { againInMs: TIMERS.unseenPodRecheckMs } : undefined;
}

/** After a conflict, a plain read of the host pod is a live one, and does not tell what the bus has. */
async function lacksHostPodOnBus(tenantPod: Pod, { host }: LinkContext): Promise<boolean> {
  if (wasSeen(tenantPod)) return false;
  const { object: onBus } = await host.get(POD, tenantPod.metadata, { from: "state" });
  return !isHostPodOf(tenantPod, onBus);
}

async function perform(step: Step, began: Date, context: LinkContext): Promise<Outcome> {
  switch (step.do) {
    case "create":
      return create(step.tenantPod, began, context);
    case "queue":
      return queue(step.tenantPod, context);
    case "follow":
      return follow(step.tenantPod, step.hostPod, context);
    case "delete":
      return remove(step.hostPod, context);
    case "forget":
      return context.retract(POD_VERDICT, parseKey(context.key));
    case "nothing":
      return undefined;
  }
}

async function queue(tenantPod: Pod, context: LinkContext): Promise<void> {
  const message = `${context.link.host} is still stopping an earlier pod called ${tenantPod.metadata.name}`;
  await tell(tenantPod, { reason: REASON.nameInUse, message }, context);
}

/** The bus only suggests that a workload should end. The tenant's API server must say the same. */
async function remove(hostPod: Pod, { link, tenant, host, target }: LinkContext): Promise<Outcome> {
  const live = await tenant.get(POD, hostPod.metadata, { from: "live" });
  // The tenant pod's end may be the reflection of this host pod's own, which then stays for its logs.
  const mayHaveEnded = live.object && isFinished(live.object) && !isFinished(hostPod);
  const onHost = mayHaveEnded ? await host.get(POD, hostPod.metadata, { from: "live" }) : undefined;
  const step = nextStep(live, onHost ?? { state: "present", object: hostPod });
  if (step.do !== "delete") return { waitingFor: `the bus to agree with ${link.tenant}, where the pod is not ending` };
  return target.delete(hostPod, { gracePeriodSeconds: step.gracePeriodSeconds });
}
