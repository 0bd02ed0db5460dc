// What is told of nodes.

import type { KubeObject, Labels, NodeStatus, Resources, Taint } from "../k8s/mod.ts";
import { virtualKind } from "./virtual-objects.ts";

/** From a host's bridge: what the unfinished pods on a node request. */
export interface NodeUsage extends KubeObject {
  /** By tenant, with the host's own pods under the empty name. */
  requests: Record<string, Resources>;
}
export const NODE_USAGE = virtualKind<NodeUsage>("NodeUsage");

/** From taint-filter: a host node as one link may see it. */
export interface NodeView extends KubeObject {
  /** Unset for a node that the link does not select, of which only the conditions are told. */
  lent?: {
    uid: string;
    providerId?: string;
    labels: Labels;
    taints: Taint[];
    cordoned: boolean;
  };
  status: NodeStatus;
}
export const NODE_VIEW = virtualKind<NodeView>("NodeView");
