import {
  hasStatus,
  isLent,
  LABEL,
  type Link,
  type LinkContext,
  NAMESPACE,
  type Namespace,
  NODE,
  type Node,
  type Outcome,
  POD,
  type Pod,
  Refusal,
  tell,
} from "podferry";
import { wasSeen } from "podferry/k8s";
import {
  ANNOTATION,
  asRefusal,
  controlledBy,
  isHostPodOf,
  isLasting,
  nodeClaimedBy,
  POD_VERDICT,
  REASON,
  TIMERS,
  whyNotForwarded,
  withOwnPatch,
} from "podferry/policy";
import { boundAt } from "./bound-at.ts";
import { hasOutdatedClaim, hostClaimsOf, markUsed, withHostClaims } from "./claims.ts";
import { hasController } from "./controller.ts";
import { awaitedCopy, MissingObject } from "./dependencies.ts";
import { withTenantDns } from "./dns.ts";
import { refuseReturn } from "./drain.ts";
import { hostPodFor } from "./host-pod.ts";
import { awaitHostPorts } from "./host-ports.ts";
import { withOwnName } from "./own-name.ts";
import { makeWay } from "./placeholders.ts";
import { withPolicies } from "./policies.ts";
import { withLentPriority } from "./priority.ts";
import { tellOfLongWaitForShare } from "./quota.ts";
import { withRecord } from "./record.ts";
import { refuseDroppedSafeguards, safeguardsOf } from "./safeguards.ts";
import { refuseDroppedLabels } from "./selected-labels.ts";
import { tenantResourcesOf, withoutTenantResources } from "./tenant-resources.ts";
import { awaitTokens, giveUpTokens } from "./tokens.ts";
import { refuseHostStorage } from "./volumes.ts";

/** A pod's mirror, and the host node that it stands for. */
interface Placement {
  mirror: Node;
  node: Node;
}

/** Makes the host pod, or tells the tenant why not. `began` is when the host was seen to have none. */
export async function create(tenantPod: Pod, began: Date, context: LinkContext): Promise<Outcome> {
  const { link, retract } = context;
  try {
    const outcome = await attempt(tenantPod, began, context);
    if (tenantPod.status?.reason && !outcome) await retract(POD_VERDICT, tenantPod.metadata);
    return outcome;
  } catch (error) {
    await tellOfLongWaitForShare(error, tenantPod, context);
    const refusal = asRefusal(error, link.host) ?? (await clash(error, tenantPod, context));
    if (!refusal) throw error;
    const { reason, message } = await tell(tenantPod, refusal, context);
    // After a server's error, the host pod may exist all the same.
    if (isLasting(error) || reason === REASON.notOurs) await giveUpTokens(tenantPod, context);
    // Making a pod before its ConfigMap is no fault, and the pod should start soon after.
    const until = error instanceof MissingObject ? error.until : undefined;
    if (reason === REASON.missingReference) return { waitingFor: `what is missing: ${message}`, until };
    if (reason === REASON.nodeDrained) return { waitingFor: "its node's cordon to end" };
    throw new Refusal(reason, message);
  }
}

/**
 * Runs the checks and waits that come before a host pod, and then creates it. It throws a `Refusal` for a pod that
 * cannot run.
 */
async function attempt(tenantPod: Pod, began: Date, context: LinkContext): Promise<Outcome> {
  const { link, target } = context;
  const { namespace = "", annotations } = tenantPod.metadata;
  const tooLarge = annotations?.[ANNOTATION.tooLarge];
  if (tooLarge) throw new Refusal(REASON.tooLarge, `the pod is too large to forward: ${tooLarge}`);
  const waitingForPort = await awaitHostPorts(tenantPod, context);
  if (waitingForPort) return waitingForPort;
  const placement = await lentNode(tenantPod, context);
  if (!placement) return { waitingFor: "its node and its namespace" };
  await refuseReturn(tenantPod, placement.node, context);
  const pod = withOwnPatch(tenantPod, link);
  refuseHostStorage(pod.spec, link);
  const hostClaims = await hostClaimsOf(pod, context);
  if (hostClaims.wait) return hostClaims.wait;
  const [hostNamespace, waitingForCopy, isFirst] = await Promise.all([
    target.namespace(namespace),
    awaitedCopy(pod, context),
    isSurelyFirst(tenantPod, context),
  ]);
  if (waitingForCopy) return waitingForCopy;

  const translated = newHostPod(withHostClaims(pod, hostClaims.found), link, placement, hostNamespace);
  const guarded = await withPolicies(translated, tenantPod, hostNamespace, context);
  if (guarded.wait) return guarded.wait;
  await refuseDroppedLabels(pod, context);
  const ranked = await withLentPriority(guarded.hostPod, tenantPod, context);
  if (ranked.wait) return ranked.wait;
  const { hostPod, wait: waitingForDns } = await withTenantDns(withOwnName(ranked.hostPod, link), tenantPod, context);
  if (waitingForDns) return waitingForDns;
  // A quota judges a dry run too, so the placeholder goes before that.
  await makeWay(tenantPod, hostPod, placement.node.metadata.name, context);
  let tried: Promise<void> | undefined;
  const dryRun = (): Promise<void> => {
    tried ??= target.dryRun(hostPod).then((stored) => refuseDroppedSafeguards(hostPod, stored, link.host));
    return tried;
  };
  const waitingForTokens = await awaitTokens(pod, dryRun, context);
  if (waitingForTokens) return waitingForTokens;
  if (safeguardsOf(hostPod).length > 0) await dryRun();

  // A dry run takes as long as the host's admission does, so after one all is read again.
  const readAt = tried ? context.now : began;
  if (tried && (await hasHostPod(tenantPod, context))) return { againInMs: 0 };
  if ((tried || !isFirst) && (await hasHadItsTurn(tenantPod, context))) {
    return { waitingFor: `the bus to catch up with ${link.tenant}` };
  }
  if (await hasOutdatedClaim(tenantPod, hostClaims.found, context)) {
    return { waitingFor: `the bus to catch up with ${link.tenant}'s claims` };
  }
  await markUsed(hostClaims.found, context);
  if (context.now.getTime() - readAt.getTime() > TIMERS.freshReadMs) return { againInMs: 0 };
  return target.create(hostPod);
}

function newHostPod(pod: Pod, link: Link, { mirror, node }: Placement, hostNamespace: Namespace): Pod {
  // Ephemeral containers can only be added to a pod that exists, so the generation that added one is yet to be carried.
  const generation = pod.spec.ephemeralContainers?.length ? 0 : pod.metadata.generation;
  const wanted = withoutTenantResources(
    hostPodFor(pod, link, node.metadata.name),
    tenantResourcesOf(pod, mirror, node),
  );
  const { metadata, spec } = withRecord(wanted, generation);
  return {
    ...POD,
    metadata: { ...metadata, ...(hasController(pod) && controlledBy(hostNamespace, link.tenant)) },
    spec: { ...spec, ephemeralContainers: undefined },
  };
}

/**
 * Whether state remembers every host pod since this pod was bound. If so, the pod cannot have run already, and no live
 * read of the tenant is needed to rule that out.
 */
async function isSurelyFirst(pod: Pod, { host }: LinkContext): Promise<boolean> {
  const since = await host.remembersSince(POD);
  return since !== undefined && since.getTime() + TIMERS.clockSkewMs < boundAt(pod);
}

async function hasHostPod(pod: Pod, { host }: LinkContext): Promise<boolean> {
  const { object, last } = await host.get(POD, pod.metadata);
  return isHostPodOf(pod, object ?? last);
}

/** The pod's status is the lasting record that it ran. The bus may show an older one. */
async function hasHadItsTurn(pod: Pod, { tenant }: LinkContext): Promise<boolean> {
  const { object: live } = await tenant.get(POD, pod.metadata, { from: "live" });
  return !live || live.metadata.uid !== pod.metadata.uid || wasSeen(live);
}

/** The host node that the pod's mirror stands for. A tenant can forge a mirror, so the host checks the node itself. */
async function lentNode(pod: Pod, { link, tenant, host }: LinkContext): Promise<Placement | undefined> {
  const [{ object: mirror }, namespace] = await Promise.all([
    tenant.get(NODE, { name: pod.spec.nodeName ?? "" }),
    link.pods.namespaces && tenant.get(NAMESPACE, { name: pod.metadata.namespace ?? "" }),
  ]);
  if (!mirror || (namespace && !namespace.object)) return undefined;
  const why = whyNotForwarded(pod, { mirror, namespaceLabels: namespace?.object?.metadata.labels }, link);
  if (why) throw new Refusal(REASON.notForwarded, why);

  const name = nodeClaimedBy(mirror);
  const { state, object: node } = await host.get(NODE, { name });
  if (state === "unknown") return undefined;
  if (node && (await isLent(node, link, host))) return { mirror, node };
  throw new Refusal(REASON.nodeNotLent, `${link.host} lends ${link.tenant} no node called ${name}`);
}

/** A conflict is usually another replica's host pod. It is a refusal only if the name is held by somebody else's. */
async function clash(error: unknown, { metadata }: Pod, { link, host }: LinkContext): Promise<Refusal | undefined> {
  if (!hasStatus(error, 409) || error.reason !== "AlreadyExists") return undefined;
  const { object: holder } = await host.get(POD, metadata);
  if (!holder || holder.metadata.labels?.[LABEL.tenantUid] !== undefined) return undefined;
  return new Refusal(REASON.notOurs, `${link.host} has a pod called ${metadata.name} that podferry did not make`);
}
