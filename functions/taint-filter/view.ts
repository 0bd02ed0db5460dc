import type { LinkConfig, Node } from "podferry";
import { addResources, type NodeCondition, pickEntries, type Resources, subtractResources } from "podferry/k8s";
import { isLentLabel, NODE_VIEW, type NodeUsage, type NodeView } from "podferry/policy";
import { visibleTaints } from "./taints.ts";

export function lentView(node: Node, usage: NodeUsage | undefined, link: LinkConfig): NodeView {
  const { metadata, spec = {} } = node;
  const { volumesAttached, volumesInUse, images, config, allocatable = {}, ...status } = node.status ?? {};
  return {
    ...NODE_VIEW,
    metadata: { name: metadata.name },
    lent: {
      uid: metadata.uid ?? "",
      providerId: spec.providerID,
      labels: pickEntries(metadata.labels, (key) => isLentLabel(link, key)),
      taints: visibleTaints(spec.taints ?? [], link.pods.tolerations),
      cordoned: spec.unschedulable ?? false,
    },
    status: { ...status, allocatable: freeFor(link.tenant, allocatable, usage), conditions: conditionsOf(node) },
  };
}

export function withheldView(node: Node): NodeView {
  return { ...NODE_VIEW, metadata: { name: node.metadata.name }, status: { conditions: conditionsOf(node) } };
}

/** The tenant's scheduler counts the tenant's own pods itself. */
function freeFor(tenant: string, allocatable: Resources, usage: NodeUsage | undefined): Resources {
  const others = Object.entries(usage?.requests ?? {}).flatMap(([owner, requests]) =>
    owner === tenant ? [] : [requests],
  );
  return subtractResources(allocatable, others.reduce(addResources, {}));
}

/** Without the heartbeat's time, which changes when nothing else does. */
function conditionsOf({ status }: Node): NodeCondition[] {
  return (status?.conditions ?? []).map(({ lastHeartbeatTime, ...condition }) => condition);
}
