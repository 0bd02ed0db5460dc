// A recording has only what changed while it ran. What its events prove to have existed before gets a stub.

import {
  type AnyObject,
  isFinished,
  isKind,
  type Kind,
  labelsFor,
  NAMESPACE,
  NODE,
  type ObjectName,
  POD,
  type Pod,
  wasSeen,
} from "../../../shared/k8s/mod.ts";
import { type LinkConfig, namedConfigs, nodeNamedBy, referenceName } from "../../../shared/policy/mod.ts";
import {
  ANNOTATION,
  COPY_RECEIPT,
  clusterLane,
  envelopeOf,
  isDeletion,
  LABEL,
  type Lane,
  linkLane,
  otherSide,
  type Published,
  REFERENCE,
  SERVICE_SET,
  TENANT_DNS,
} from "../../../shared/protocol/mod.ts";
import type { Past } from "./past.ts";

const VERSION = "before-the-recording";

/** Fills in what an event of a link's lane presupposes. */
export function addStubs(past: Past, link: LinkConfig, { lane, event }: Published): void {
  const { data } = event;
  const assume = (where: Lane, kind: Kind, metadata: ObjectName, fields?: object): boolean => {
    if (past.read(where, kind, metadata)) return false;
    const object = { ...kind, metadata: { uid: VERSION, resourceVersion: "0", ...metadata }, ...fields } as AnyObject;
    const envelope = envelopeOf(object, "changed", { cluster: where.cluster, link: where.link, time: new Date(0) });
    past.store({ lane: where, event: { ...envelope, data: object } }, true);
    return true;
  };
  const assumeHostNode = (name: string | undefined): void => {
    const metadata = { name: name ?? "", labels: labelsFor(link.nodes.selector) };
    if (name) assume(clusterLane(link.host), NODE, metadata);
  };
  const assumeDependencies = ({ metadata: { namespace = "" }, spec }: Pod): void => {
    const node = nodeNamedBy(link, spec.nodeName ?? "");
    const home = { name: namespace, labels: labelsFor(link.pods.namespaces) };
    const mirror = {
      name: spec.nodeName ?? "",
      labels: { [LABEL.host]: link.host },
      annotations: { [ANNOTATION.node]: node },
    };
    assume(lane, NAMESPACE, home);
    assume(lane, NODE, mirror, { status: { conditions: [{ type: "Ready", status: "True" }] } });
    assumeHostNode(node);
    // A bridge publishes these ahead of the pod.
    assume(lane, SERVICE_SET, { name: namespace });
    if (link.dns) assume(linkLane(link, "host"), TENANT_DNS, { name: link.tenant }, { address: "0.0.0.0" });
    for (const config of namedConfigs(spec)) {
      const name = { namespace, name: referenceName(config) };
      const fields = { version: VERSION };
      if (assume(lane, REFERENCE, name, fields)) assume(linkLane(link, "host"), COPY_RECEIPT, name, fields);
    }
  };

  if (isKind(NODE, data) && lane.side === "tenant" && !isDeletion(event)) {
    assumeHostNode(nodeNamedBy(link, data.metadata.name));
  } else if (isKind(REFERENCE, data) && !isDeletion(event)) {
    // A Reference comes ahead of its pod and that pod's node. One of the first release lists no nodes, and there a
    // receipt of no version says that the node is lent.
    const { namespace, name } = data.metadata;
    for (const node of nodesListedIn(data)) assumeHostNode(node);
    if (!data.nodes) assume(linkLane(link, "host"), COPY_RECEIPT, { namespace, name }, { version: "" });
  } else if (isKind(SERVICE_SET, data) && !isDeletion(event)) {
    for (const node of nodesListedIn(data)) assumeHostNode(node);
  } else if (isKind(POD, data) && lane.side) {
    const hasTwin = !isDeletion(event) && (lane.side === "host" || wasSeen(data));
    past.setUnknown(linkLane(link, otherSide(lane.side)), POD, data.metadata, hasTwin);
    const isLive = !isDeletion(event) && !isFinished(data) && Array.isArray(data.spec?.containers);
    if (lane.side === "tenant" && isLive) assumeDependencies(data);
  }
}

function nodesListedIn({ nodes }: AnyObject): string[] {
  return Array.isArray(nodes) ? nodes.map(String) : [];
}
