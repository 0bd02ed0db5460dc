import {
  type CloudEvent,
  isDeletion,
  isKind,
  isLent,
  type Link,
  type LinkContext,
  NODE,
  type Node,
  type Outcome,
} from "podferry";
import { isLentWithoutWorkers, TIMERS } from "podferry/policy";
import { keep } from "./keep.ts";
import { dnsDeployment } from "./objects.ts";

export async function keepDeployment(context: LinkContext): Promise<Outcome> {
  const isOnControlPlane = await lendsControlPlane(context);
  await keep(dnsDeployment(context.link, isOnControlPlane), context);
  // The DNS leaves the control plane once the host has a worker, and a worker's events do not wake this key.
  return isOnControlPlane ? { againInMs: TIMERS.dnsPlacementRecheckMs } : undefined;
}

/** Whether a node's event may leave a link that has no selector with only the control plane. */
export function mayEndWorkers(event: CloudEvent, link: Link): boolean {
  if (link.nodes.selector) return false;
  return isDeletion(event) || (isKind(NODE, event.data) && isLentWithoutWorkers(link, event.data));
}

async function lendsControlPlane({ link, host }: LinkContext): Promise<boolean> {
  if (link.nodes.selector) return false;
  const [node] = await host.list(NODE, { where: (each: Node) => isLentWithoutWorkers(link, each), limit: 1 });
  return node !== undefined && isLent(node, link, host);
}
