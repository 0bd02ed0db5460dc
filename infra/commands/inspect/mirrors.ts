import { visibleTaints } from "../../../functions/taint-filter/taints.ts";
import { isReady, NODE, type Node } from "../../../shared/k8s/mod.ts";
import { isMirror, isMirrorOf, type LinkConfig, mirrorName } from "../../../shared/policy/mod.ts";
import { LABEL, TAINT } from "../../../shared/protocol/mod.ts";
import { lentNodesOf } from "./lent-nodes.ts";
import type { Scope } from "./scope.ts";

/** A stub for the nodes of a host that `--cluster` leaves out. */
const ANY_NODE: Node = { ...NODE, metadata: { name: "node", labels: { "kubernetes.io/os": "linux" } } };

/** The link's mirrors among the tenant's nodes or, before the first `up`, those that it is to get. */
export async function mirrorsOf(link: LinkConfig, scope: Scope, nodes: Node[]): Promise<Node[]> {
  const made = nodes.filter((node) => isMirrorOf(link, node));
  return made.length > 0 ? made : mirrorsToCome(link, scope, needsOptIn(link, nodes));
}

/** Whether new mirrors get the opt-in taint, given the tenant's nodes. */
export function needsOptIn(link: LinkConfig, nodes: Node[]): boolean {
  return link.nodes.taints === undefined && nodes.some((node) => !isMirror(node) && isReady(node));
}

async function mirrorsToCome(link: LinkConfig, scope: Scope, optsIn: boolean): Promise<Node[]> {
  const lent = scope.sees(link.host) ? await lentNodesOf(scope.client(link.host), link) : [ANY_NODE];
  const added = optsIn ? [{ key: TAINT.optIn, effect: "NoSchedule" }] : (link.nodes.taints ?? []);
  return lent.map(({ metadata, spec }) => ({
    ...NODE,
    metadata: {
      name: mirrorName(link, metadata.name),
      labels: { ...metadata.labels, ...link.nodes.labels, [LABEL.host]: link.host },
    },
    spec: { taints: [...visibleTaints(spec?.taints ?? [], link.pods.tolerations), ...added] },
  }));
}
