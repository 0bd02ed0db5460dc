import { type Labels, matchesSelector, type Node } from "../k8s/mod.ts";
import { ANNOTATION, LABEL, OUR_PREFIX } from "../protocol/mod.ts";
import { matchesAnyPattern } from "./key-patterns.ts";
import type { LinkConfig } from "./link.ts";

export const CONTROL_PLANE_LABELS = ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"];

/** A tenant's own Karpenter would take a node with these for one that it has made, and stall on it. */
const KARPENTER_CLAIMS = ["karpenter.sh/nodepool", "karpenter.sh/initialized", "karpenter.sh/registered"];

/** Whether a host node's label may be on a mirror at all. */
export function isMirroredLabel(key: string): boolean {
  if (key.startsWith(OUR_PREFIX) || /(^|\.)node-restriction\.kubernetes\.io\//.test(key)) return false;
  return !CONTROL_PLANE_LABELS.includes(key) && !KARPENTER_CLAIMS.includes(key);
}

/** Whether this link's host tells of a node's label. */
export function isLentLabel({ nodes }: LinkConfig, key: string): boolean {
  return isMirroredLabel(key) && !matchesAnyPattern(nodes.dropLabels, key);
}

/** The labels that every mirror of a link has, whatever its node's are. */
export function addedLabels({ nodes, host }: LinkConfig): Labels {
  return {
    ...nodes.labels,
    "node.kubernetes.io/exclude-from-external-load-balancers": "true",
    // Azure's node controller deletes a node that it finds no machine for, unless it has this.
    "kubernetes.azure.com/managed": "false",
    [LABEL.host]: host,
  };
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

/** The host node that a mirror says it stands for. A tenant can forge that. */
export function nodeClaimedBy({ metadata }: Node): string {
  return metadata.annotations?.[ANNOTATION.node] ?? metadata.name;
}

/** Whether a link lends a node, whatever other nodes the host has. */
export function selectsNode({ nodes }: LinkConfig, node: Node): boolean {
  if (isMirror(node)) return false;
  return nodes.selector ? matchesSelector(nodes.selector, node.metadata.labels) : isWorker(node);
}

/** A link with no selector lends a control-plane node only while the host has no workers. */
export function isLentWithoutWorkers({ nodes }: LinkConfig, node: Node): boolean {
  return !nodes.selector && !isMirror(node) && !isWorker(node);
}
