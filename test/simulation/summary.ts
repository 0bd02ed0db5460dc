// How a trace and a violation speak of an object.
import {
  isKind,
  type KubeObject,
  PERSISTENT_VOLUME,
  type PersistentVolume,
  POD,
  VOLUME_CLAIM,
  type VolumeClaim,
} from "../../shared/k8s/mod.ts";
import { restartsOf } from "./kubelet.ts";
import { capacityOf, claimNameOf, recordOf, requestOf, sizeOf } from "./storage.ts";
import { WIDGET } from "./widget.ts";

export function nameOf({ kind, metadata }: KubeObject): string {
  return `${kind} ${metadata.name} (${metadata.uid})`;
}

export function revisionOf({ metadata }: KubeObject): number {
  return Number(metadata.labels?.revision ?? 0);
}

/** What must be the same on both sides in the end. */
export function summaryOf(object: KubeObject): string {
  const revision = `revision ${revisionOf(object)}`;
  if (isKind(POD, object)) return `${object.status?.phase}/${restartsOf(object)} restarts/${revision}`;
  if (isKind(WIDGET, object)) return `size ${object.spec.size}/report ${object.status?.report ?? 0}/${revision}`;
  if (isKind(VOLUME_CLAIM, object)) return summaryOfClaim(object);
  if (isKind(PERSISTENT_VOLUME, object)) return summaryOfVolume(object);
  return revision;
}

function summaryOfClaim(claim: VolumeClaim): string {
  const marks = Object.keys(claim.metadata.annotations ?? {}).map((key) => key.split("/").at(-1));
  const size = `${capacityOf(claim)} of ${requestOf(claim)}Gi`;
  return `${claim.status?.phase}/${claim.spec?.volumeName ?? "no volume"}/${size}/[${marks.join(" ")}]`;
}

function summaryOfVolume(volume: PersistentVolume): string {
  const { claimRef, persistentVolumeReclaimPolicy: policy } = volume.spec ?? {};
  const summary = `${volume.status?.phase}/for ${claimRef?.uid ?? claimRef?.name}/${sizeOf(volume)}Gi`;
  return policy ? `${summary}/${policy}/records ${recordOf(volume)}` : summary;
}

export function describe(object: KubeObject): string {
  const { namespace, generation, deletionTimestamp } = object.metadata;
  const parts = [`${nameOf(object)}${namespace ? ` in ${namespace}` : ""}`, summaryOf(object)];
  if (isKind(WIDGET, object))
    parts.push(`generation ${generation}, observed ${object.status?.observedGeneration ?? 0}`);
  if (isKind(POD, object) && claimNameOf(object)) parts.push(`mounts ${claimNameOf(object)}`);
  if (deletionTimestamp) parts.push("terminating");
  return parts.join(", ");
}
