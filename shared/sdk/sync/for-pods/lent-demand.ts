// A tenant can forge a mirror, so the host's side copies nothing for a pod until it has seen that it lends the node.
// All of it is read from state, and costs no API server anything.
import { isDnsSubdomain, isFinished, NODE, POD, type Pod } from "../../../k8s/mod.ts";
import { isHostPodOf, nodeClaimedBy, TIMERS } from "../../../policy/mod.ts";
import { MOST_LISTED_NODES, type PodDemand } from "../../../protocol/mod.ts";
import type { LinkContext, Outcome } from "../../contract.ts";
import { isLent } from "../../is-lent.ts";

/** The tenant pods that may have a need: those of a namespace that pass a test. */
export interface NeedingPods {
  namespace: string;
  where?(pod: Pod): boolean;
}

/** Whether a pod that has this need is on a node that the link lends, or runs on from when it did. */
export async function isForLentNode(demand: PodDemand, pods: NeedingPods, context: LinkContext): Promise<boolean> {
  const { nodes, runsOnCordoned } = demand;
  for (const name of nodes?.slice(0, MOST_LISTED_NODES).filter(isDnsSubdomain) ?? []) {
    if (await lendsNode(name, context)) return true;
  }
  const mayBeOthers = !nodes || nodes.length >= MOST_LISTED_NODES || runsOnCordoned === true;
  return mayBeOthers && (await podsOnLentNodes(pods, context)).length > 0;
}

/** The outcome for a need that is for no lent node. Neither a pod nor a node wakes a copying function. */
export function untilLent({ nodes }: PodDemand): Outcome {
  // A need comes a moment ahead of its pod, which is all that there is to go by where it lists no nodes.
  return nodes ? { againInMs: TIMERS.unlentNeedRecheckMs } : { waitingFor: "a pod on a lent node to need it" };
}

/** The unfinished pods that are on a lent node or have a host pod. It reads every pod of the namespace. */
export async function podsOnLentNodes({ namespace, where }: NeedingPods, context: LinkContext): Promise<Pod[]> {
  const { tenant, host } = context;
  const pods = await tenant.list(POD, { namespace, where: (pod) => !isFinished(pod) && (where?.(pod) ?? true) });
  const lent = new Map<string, boolean>();
  const found: Pod[] = [];
  for (const pod of pods) {
    const { nodeName = "" } = pod.spec;
    if (!lent.has(nodeName)) lent.set(nodeName, await lendsMirror(nodeName, context));
    if (lent.get(nodeName) || isHostPodOf(pod, (await host.get(POD, pod.metadata)).object)) found.push(pod);
  }
  return found;
}

async function lendsMirror(name: string, context: LinkContext): Promise<boolean> {
  const mirror = isDnsSubdomain(name) ? (await context.tenant.get(NODE, { name })).object : undefined;
  const node = mirror && nodeClaimedBy(mirror);
  return node !== undefined && isDnsSubdomain(node) && lendsNode(node, context);
}

async function lendsNode(name: string, { link, host }: LinkContext): Promise<boolean> {
  const { object: node } = await host.get(NODE, { name });
  return node !== undefined && isLent(node, link, host);
}
