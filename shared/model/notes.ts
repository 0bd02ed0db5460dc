// Objects that exist only on the bus: what bridges derive, and what the built-in functions tell each other.
import type { Kind, KubeObject, Labels, NodeStatus, Resources, Taint } from "./objects.ts";

const API_VERSION = "podferry.dev/v1";

export function isNote({ apiVersion }: Kind): boolean {
  return apiVersion === API_VERSION;
}

/** From a host's bridge: what the unfinished pods on a node request. */
export interface NodeUsage extends KubeObject {
  /** By tenant, with the host's own pods under the empty name. */
  requests: Record<string, Resources>;
}
export const NODE_USAGE: Kind<NodeUsage> = { apiVersion: API_VERSION, kind: "NodeUsage" };

/** From a tenant's bridge: a link's unfinished pods name this ConfigMap or Secret. It is named by `referenceName`. */
export interface Reference extends KubeObject {
  /** Unset while the tenant has no such object. */
  version?: string;
}
export const REFERENCE: Kind<Reference> = { apiVersion: API_VERSION, kind: "Reference" };

/** From a tenant's bridge: a link has unfinished pods in the namespace of this name. */
export interface ServiceSet extends KubeObject {
  /** Changes with any of the namespace's Services, and is unset while it has none. */
  version?: string;
}
export const SERVICE_SET: Kind<ServiceSet> = { apiVersion: API_VERSION, kind: "ServiceSet" };

/** The kinds above. A bridge marks their lists complete, as it does for a kind that it watches. */
export const DERIVED_KINDS: Kind[] = [NODE_USAGE, REFERENCE, SERVICE_SET];

/** From config-copy and service-copy: how far they are with the Reference or ServiceSet of the same name. */
export interface CopyReceipt extends KubeObject {
  version?: string;
  refusal?: { reason: string; message: string };
}
export const COPY_RECEIPT: Kind<CopyReceipt> = { apiVersion: API_VERSION, kind: "CopyReceipt" };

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
export const NODE_VIEW: Kind<NodeView> = { apiVersion: API_VERSION, kind: "NodeView" };

/** From pod-forward and token-issue: why a tenant pod is held up. */
export interface PodVerdict extends KubeObject {
  tenantUid: string;
  reason: string;
  message: string;
  /** When this reason first held. */
  since: string;
  /** The host has given up on the pod, which must fail. */
  final?: true;
}
export const POD_VERDICT: Kind<PodVerdict> = { apiVersion: API_VERSION, kind: "PodVerdict" };

/** Every `status.reason` that podferry gives a pod. */
export const REASON = {
  notForwarded: "NotForwarded",
  nodeNotLent: "NodeNotLent",
  volumeNotAllowed: "VolumeNotAllowed",
  claimNotAllowed: "ResourceClaimNotAllowed",
  invalidPatch: "InvalidPatch",
  tooLarge: "TooLarge",
  missingReference: "MissingReference",
  notOurs: "HostObjectInTheWay",
  hostRefused: "HostRefused",
  changeRefused: "HostRefusedChange",
  unschedulable: "HostUnschedulable",
  gated: "HostSchedulingGated",
  nameInUse: "PreviousPodStopping",
  noToken: "HostRefusedToken",
} as const;
