// What a tenant's bridge derives for the tenant's own functions. It is in the cluster's own lane, which no host reads.

import type { Kind, KubeObject, Resources } from "../k8s/mod.ts";
import { virtualKind } from "./virtual-objects.ts";

/** The pod of this name is bound to a mirror, and its link does not forward it. */
export interface UnforwardedPod extends KubeObject {
  link: string;
  tenantUid: string;
  /** The pod's resource version, so that each change of the pod is an event. */
  version?: string;
  message: string;
}
export const UNFORWARDED_POD = virtualKind<UnforwardedPod>("UnforwardedPod");

/** What the pods that do not run on the mirror of this name mean for it. */
export interface MirrorRefusals extends KubeObject {
  /** What the refused pods request. The tenant's scheduler counts that as taken. */
  requests: Resources;
  /** When a pod last failed because the host would not place it on the node. */
  placementFailedAt?: string;
}
export const MIRROR_REFUSALS = virtualKind<MirrorRefusals>("MirrorRefusals");

export const TENANT_ONLY_KINDS: Kind[] = [UNFORWARDED_POD, MIRROR_REFUSALS];
