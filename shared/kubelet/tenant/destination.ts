import { NODE, type Node, POD, type Pod } from "../../k8s/mod.ts";
import type { KubeClient } from "../../kube/mod.ts";
import { isMirrorOf, type LinkConfig } from "../../policy/mod.ts";
import { ANNOTATION, LABEL } from "../../protocol/mod.ts";
import { Rejection } from "../rejection.ts";
import type { Route } from "./route.ts";

/**
 * The link and the pod or node that a request is for. If there is none, `problem` says why, and is shown only to an
 * authorised caller.
 */
export type Destination = { mirror?: string } & (
  | { problem: Rejection }
  | { link: LinkConfig; pod?: Pod; podOrNode: object }
);

/** Reads are live, because a command must never run in the pod that had this name a moment ago. */
export function destinationOf(route: Route, tenant: KubeClient, links: LinkConfig[]): Promise<Destination> {
  if (route.about === "pod") return podDestination(route, tenant, links);
  if (route.about === "node") return nodeDestination(route.mirror, tenant, links);
  return Promise.resolve({ problem: new Rejection(404, "podferry does not serve this part of the kubelet API") });
}

async function podDestination(
  { namespace, name, uid }: Route & { about: "pod" },
  tenant: KubeClient,
  links: LinkConfig[],
): Promise<Destination> {
  const pod = await tenant.get(POD, { namespace, name });
  const mirror = pod?.spec.nodeName;
  const link = mirror && linkOf(await tenant.get(NODE, { name: mirror }, { metadataOnly: true }), links);
  if (!pod || !link || (uid !== undefined && uid !== pod.metadata.uid)) {
    return { problem: new Rejection(404, `pod ${namespace}/${name} is on none of ${tenant.name}'s mirrors`) };
  }
  return { mirror, link, pod, podOrNode: { pod: { namespace, name, uid: pod.metadata.uid } } };
}

async function nodeDestination(
  named: string | undefined,
  tenant: KubeClient,
  links: LinkConfig[],
): Promise<Destination> {
  const candidates = named
    ? [await tenant.get(NODE, { name: named }, { metadataOnly: true })]
    : await tenant.list(NODE, { labelSelector: LABEL.host, metadataOnly: true });
  if (candidates.length > 1) {
    return { problem: new Rejection(400, "all mirrors share this address: put /nodes/<mirror> before the path") };
  }
  const [node] = candidates;
  const link = linkOf(node, links);
  if (!node || !link) return { mirror: named, problem: new Rejection(404, `${tenant.name} has no such mirror`) };
  return { mirror: node.metadata.name, link, podOrNode: { node: node.metadata.annotations?.[ANNOTATION.node] } };
}

function linkOf(node: Node | undefined, links: LinkConfig[]): LinkConfig | undefined {
  return node && links.find((link) => isMirrorOf(link, node));
}
