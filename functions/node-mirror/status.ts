import {
  isIpAddress,
  type Link,
  lastWritten,
  type Node,
  type NodeCondition,
  type NodeStatus,
  type NodeView,
  sameJson,
  timestamp,
  writtenNames,
} from "../../shared/model/mod.ts";

/** The tenant's controller sets these to Unknown when a lease lapses, whether or not the node had them. */
const KUBELET_CONDITIONS = ["Ready", "MemoryPressure", "DiskPressure", "PIDPressure"];

export function mirrorStatus(mirror: Node, view: NodeView, link: Link, now: Date): NodeStatus {
  const conditions = mergeConditions(mirror, view.status.conditions ?? [], now);
  return view.lent ? { ...view.status, ...endpointOf(link), conditions } : { ...mirror.status, conditions };
}

function endpointOf({ kubelet }: Link): NodeStatus {
  if (!kubelet) return {};
  const { address, port } = kubelet;
  return {
    addresses: [{ type: isIpAddress(address) ? "InternalIP" : "Hostname", address }],
    daemonEndpoints: { kubeletEndpoint: { Port: port } },
  };
}

/** The host's conditions, and those that the tenant's own agents report. */
function mergeConditions(mirror: Node, hosts: NodeCondition[], now: Date): NodeCondition[] {
  const current = mirror.status?.conditions ?? [];
  const notTenants = [...KUBELET_CONDITIONS, ...writtenNames(lastWritten(mirror), "conditions")];
  const stamped = (condition: NodeCondition): NodeCondition => ({ ...condition, lastHeartbeatTime: timestamp(now) });
  const kept = current.flatMap((condition) => {
    const host = hosts.find(({ type }) => type === condition.type);
    if (!host) return notTenants.includes(condition.type) ? [] : [condition];
    return [sameJson({ ...condition, lastHeartbeatTime: undefined }, host) ? condition : stamped(host)];
  });
  return [...kept, ...hosts.filter(({ type }) => !current.some((each) => each.type === type)).map(stamped)];
}
