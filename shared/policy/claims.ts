// How a tenant's claim, its stand-in and its host claim belong together.
import {
  canExist,
  isDnsLabel,
  isKind,
  type KubeObject,
  type ObjectName,
  PERSISTENT_VOLUME,
  type PersistentVolume,
  selectedNodeOf,
  VOLUME_CLAIM,
  type VolumeClaim,
} from "../k8s/mod.ts";
import { ANNOTATION, LABEL, PROVISIONER } from "../protocol/mod.ts";
import type { LinkConfig } from "./link.ts";
import { mirrorName } from "./names.ts";

/** More than any node attaches. */
export const MOST_CLAIMS_OF_A_POD = 256;

const PREFIX = "podferry-";
const VOLUME_NAME = new RegExp(`^${PREFIX}[0-9a-f-]{36}$`);

/** The name of a claim's host claim, and of its stand-in. It has the UID, so a claim of a reused name gets no old data. */
export function volumeNameFor({ metadata }: VolumeClaim): string {
  return PREFIX + metadata.uid;
}

/** Whether a host claim or a stand-in could have this name. */
export function isVolumeName(name: string | undefined): boolean {
  return VOLUME_NAME.test(name ?? "");
}

/** The tenant's claim that podferry made a host claim for. Unset for any other claim on a host. */
export function sourceOfHostClaim({ metadata }: KubeObject): (ObjectName & { uid: string }) | undefined {
  const uid = metadata.labels?.[LABEL.tenantUid];
  const name = metadata.annotations?.[ANNOTATION.sourceName];
  return uid && name && metadata.name === PREFIX + uid ? { namespace: metadata.namespace, name, uid } : undefined;
}

/** The host claim that a stand-in is for. The namespace has the tenant's name. */
export interface HostClaimRef {
  host: string;
  namespace: string;
  name: string;
  uid: string;
}

/** A stand-in keeps its record in its volume source, which Kubernetes lets nobody change. */
export function sourceRecording({ host, namespace, uid }: HostClaimRef): NonNullable<PersistentVolume["spec"]>["csi"] {
  return { driver: PROVISIONER, volumeHandle: uid, volumeAttributes: { host, namespace } };
}

/** What a stand-in records. Unset for any other volume. */
export function recordedIn({ metadata: { name }, spec }: PersistentVolume): HostClaimRef | undefined {
  if (spec?.csi?.driver !== PROVISIONER) return undefined;
  const { host, namespace } = spec.csi.volumeAttributes ?? {};
  const isValid = host && namespace && name.startsWith(PREFIX) && isDnsLabel(namespace);
  return isValid ? { host, namespace, name, uid: spec.csi.volumeHandle } : undefined;
}

/** The tenant's claim that a stand-in is bound to, or was. */
export function claimOfStandIn({ spec }: PersistentVolume): (ObjectName & { uid?: string }) | undefined {
  const { namespace, name, uid } = spec?.claimRef ?? {};
  return namespace && name && canExist(VOLUME_CLAIM, { namespace, name }) ? { namespace, name, uid } : undefined;
}

export function isStandInOf(object: KubeObject, link: LinkConfig): boolean {
  return isKind(PERSISTENT_VOLUME, object) && recordedIn(object)?.host === link.host;
}

/**
 * Whether the stand-in is for this very host claim, and not for one that had its name. A tenant can write a stand-in, so
 * none counts for a claim that podferry did not make.
 */
export function records(standIn: PersistentVolume | undefined, hostClaim: VolumeClaim | undefined): boolean {
  if (!standIn || !hostClaim || !sourceOfHostClaim(hostClaim)) return false;
  return recordedIn(standIn)?.uid === hostClaim.metadata.uid;
}

/**
 * Whether a stand-in's owner has given its data up. One that is being deleted is Released for a moment, whatever its
 * owner wants. One whose `claimRef.uid` is cleared is about to be Available again.
 */
export function ordersDeletion({ metadata, spec, status }: PersistentVolume): boolean {
  if (metadata.deletionTimestamp || !spec?.claimRef?.uid) return false;
  return status?.phase === "Released" && spec.persistentVolumeReclaimPolicy === "Delete";
}

/**
 * Whether the host claim may have had another stand-in before this. A create has no precondition, so a slow replica's
 * may arrive after the owner has removed the first. The second is Released at once, and its policy is not the owner's.
 * A clone holds data before it has a mark by which to tell.
 */
export function mayBeSecondStandIn({ metadata }: PersistentVolume, hostClaim: VolumeClaim): boolean {
  const first = hostClaim.metadata.annotations?.[ANNOTATION.standIn];
  return first === undefined ? hostClaim.spec?.dataSource !== undefined : first !== metadata.uid;
}

/** A host claim may hold data once a pod was to mount it, and a clone from the start. */
export function mayHoldData({ metadata, spec }: VolumeClaim): boolean {
  return metadata.annotations?.[ANNOTATION.used] !== undefined || spec?.dataSource !== undefined;
}

/** A provisioner removes the selected node of a claim that it cannot serve there. */
export function isHandedBack(hostClaim: VolumeClaim): boolean {
  return !hostClaim.spec?.volumeName && selectedNodeOf(hostClaim) === undefined;
}

/** The mirror of the node that a host claim was made for. */
export function mirrorOfHostClaim({ metadata }: VolumeClaim, link: LinkConfig): string {
  return mirrorName(link, metadata.annotations?.[ANNOTATION.node] ?? "");
}

/** Whether a tenant's claim is still to be bound to this host claim's volume. */
export function awaits(claim: VolumeClaim | undefined, hostClaim: VolumeClaim, link: LinkConfig): boolean {
  if (!claim || volumeNameFor(claim) !== hostClaim.metadata.name || claim.spec?.volumeName) return false;
  if (hostClaim.spec?.volumeName) return true;
  const isGivenUp = claim.metadata.annotations?.[ANNOTATION.givenUp] === hostClaim.metadata.uid;
  return !isGivenUp && selectedNodeOf(claim) === mirrorOfHostClaim(hostClaim, link);
}

/** Why no pod can mount what a stand-in records, if it is lost. */
export function whyLost(
  standIn: PersistentVolume,
  hostClaim: VolumeClaim | undefined,
  host: string,
): string | undefined {
  const fix = "podferry puts no empty volume in its place: delete the claim to begin anew, or restore it from a backup";
  const what = `the host claim ${standIn.metadata.name}`;
  if (!hostClaim) return `${what} is gone from ${host}, and ${fix}`;
  if (!records(standIn, hostClaim)) return `${what} on ${host} is not the one that its stand-in records, and ${fix}`;
  if (hostClaim.metadata.deletionTimestamp) return `${what} is being deleted on ${host}, and ${fix}`;
  return hostClaim.status?.phase === "Lost" ? `${what} has lost its volume on ${host}, and ${fix}` : undefined;
}
