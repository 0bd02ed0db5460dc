import { matchesSelector, type Node } from "../k8s/mod.ts";
import { ANNOTATION, LABEL, OUR_PREFIX } from "../protocol/mod.ts";
import type { LinkConfig } from "./link.ts";

const CONTROL_PLANE_LABELS = ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"];

/** A tenant's own Karpenter would take a node with these for one that it has made, and stall on it. */
const KARPENTER_CLAIMS = ["karpenter.sh/nodepool", "karpenter.sh/initialized", "karpenter.sh/registered"];

/** Whether a host node's label may be on a mirror at all. */
export function isMirroredLabel(key: string): boolean {
  if (key.startsWith(OUR_PREFIX) || /(^|\.)node-restriction\.kubernetes\.io\//.test(key)) return false;
  return !CONTROL_PLANE_LABELS.includes(key) && !KARPENTER_CLAIMS.includes(key);
}

export function isMirror({ metadata }: Node): boolean {
  return metadata.labels?.[LABEL.host] !== undefined;
}

export function isMirrorOf({ host }: LinkConfig, { metadata }: Node): boolean {
  return metadata.labels?.[LABEL.host] === host;
}

export function isWorker(node: Node): boolean {
  return !isMirror(node) && !CONTROL_PLANE_LABELS.some((label) => node.metadata.labels?.[label] !== undefined);
}

/** Whether a link lends a node. By default, a control-plane node is lent only by a host with no workers. */
export function lends({ nodes }: LinkConfig, node: Node): boolean | "unless the host has workers" {
  if (isMirror(node)) return false;
  if (nodes.selector) return matchesSelector(nodes.selector, node.metadata.labels);
  return isWorker(node) || "unless the host has workers";
}

/** The host node that a mirror says it stands for. A tenant can forge that. */
export function nodeClaimedBy({ metadata }: Node): string {
  return metadata.annotations?.[ANNOTATION.node] ?? metadata.name;
}
