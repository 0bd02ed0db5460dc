// The Secret that holds a pod's tokens on the host. It is made before the host pod, so that no kubelet misses it.

import { type KubeObject, type ObjectName, POD } from "../k8s/mod.ts";
import { LABEL, virtualKind } from "../protocol/mod.ts";

/** From pod-forward: the tenant pod of this name lacks only its token Secret, or has just got its host pod. */
export interface TokenNeed extends KubeObject {
  tenantUid: string;
  since: string;
  /** Counts from 1. A pod that the host refuses gives up its need, and asks again later. */
  attempt: number;
}
export const TOKEN_NEED = virtualKind<TokenNeed>("TokenNeed");

/**
 * The pod that a Secret holds tokens for, if it is a token Secret. The pod's name is in `generateName`, because it
 * may be too long for a label and a Secret's annotations never reach the bus. The first release named it as the owner.
 */
export function podOfTokenSecret({ metadata }: KubeObject): ObjectName | undefined {
  if (!metadata.labels?.[LABEL.renewAt]) return undefined;
  const name = metadata.generateName ?? metadata.ownerReferences?.find(({ kind }) => kind === POD.kind)?.name;
  return name ? { namespace: metadata.namespace, name } : undefined;
}

/** Whether the Secret is about to go. Its owner is then the tenant pod, which the host's garbage collector cannot find. */
export function isDiscarded({ metadata }: KubeObject): boolean {
  const tenantUid = metadata.labels?.[LABEL.tenantUid];
  return (
    metadata.deletionTimestamp !== undefined || Boolean(metadata.ownerReferences?.some(({ uid }) => uid === tenantUid))
  );
}
