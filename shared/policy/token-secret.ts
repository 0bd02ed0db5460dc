// The Secret that holds a pod's tokens on the host. It is made before the host pod, so that no kubelet misses it.

import { type KubeObject, type Labels, type ObjectName, POD, type Pod, SECRET, type Secret } from "../k8s/mod.ts";
import { LABEL, virtualKind } from "../protocol/mod.ts";
import { tokenSecretName } from "./names.ts";
import { type IssuedToken, trustBundleProjections } from "./projections.ts";
import { TIMERS } from "./timers.ts";

/** As a kubelet does, a token that lasts much longer is still renewed daily. */
const LONGEST_LIFE_SECONDS = 2 * 86_400;

/** From pod-forward, after a failure: the tenant pod of this name lacks only its token Secret, or has just got its host pod. */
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

export function newTokenSecret(tenantPod: Pod, tokens: Record<string, IssuedToken>, now: Date): Secret {
  if ([...trustBundleProjections(tenantPod.spec).keys()].some((key) => !(key in tokens))) {
    throw new Error("the tenant's podferry gives no ClusterTrustBundle: upgrade it");
  }
  const { namespace, name, uid = "" } = tenantPod.metadata;
  const { metadata, data } = tokenRenewal(tenantPod, tokens, now);
  const labels = { [LABEL.tenantUid]: uid, ...metadata.labels };
  return { ...SECRET, metadata: { namespace, name: tokenSecretName(uid), generateName: name, labels }, data };
}

/** The patch that puts fresh tokens into a Secret, and makes it due at half the life of the shortest. */
export function tokenRenewal(
  { spec }: Pod,
  tokens: Record<string, IssuedToken>,
  now: Date,
): { metadata: { labels: Labels }; data: Labels } {
  // A trust bundle that could not be read is not among the tokens, and is due again as soon as one that could.
  const longest =
    trustBundleProjections(spec).size > 0 ? (2 * TIMERS.trustBundleRefreshMs) / 1000 : LONGEST_LIFE_SECONDS;
  const lifetime = Math.min(...Object.values(tokens).map((each) => each.lifetimeSeconds), longest);
  const labels = { [LABEL.renewAt]: String(Math.floor(now.getTime() / 1000 + lifetime / 2)) };
  const data = Object.fromEntries(Object.entries(tokens).map(([key, { token }]) => [key, btoa(token)]));
  return { metadata: { labels }, data };
}

/**
 * The time until the Secret's tokens must be renewed. It is zero if the Secret is due, is missing, or has a label that
 * podferry cannot have written.
 */
export function tokensDueInMs(secret: Secret | undefined, now: Date): number {
  const left = Number(secret?.metadata.labels?.[LABEL.renewAt]) * 1000 - now.getTime();
  return left > 0 && left < LONGEST_LIFE_SECONDS * 1000 ? left : 0;
}
