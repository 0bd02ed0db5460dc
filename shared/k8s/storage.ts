// Kubernetes' own conventions for claims and their classes.
import type { Pod, StorageClass, VolumeClaim } from "./objects.ts";

/** On a claim that waits for a consumer: the node for which its volume is to be made. */
export const SELECTED_NODE = "volume.kubernetes.io/selected-node";
/** On a claim for which the volume controller has found no volume: the provisioner that is to make one. */
export const STORAGE_PROVISIONER = "volume.kubernetes.io/storage-provisioner";
export const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";
export const DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class";
export const HOSTNAME = "kubernetes.io/hostname";
export const WAITS_FOR_CONSUMER = "WaitForFirstConsumer";

/** One of a pod's volumes that is a claim. */
export interface ClaimUse {
  volume: string;
  claimName: string;
  type: "persistentVolumeClaim" | "ephemeral";
}

export function claimUsesOf({ metadata, spec }: Pod): ClaimUse[] {
  return (spec.volumes ?? []).flatMap(({ name: volume, persistentVolumeClaim, ephemeral }): ClaimUse[] => {
    if (ephemeral) return [{ volume, claimName: `${metadata.name}-${volume}`, type: "ephemeral" }];
    if (!persistentVolumeClaim) return [];
    return [{ volume, claimName: persistentVolumeClaim.claimName, type: "persistentVolumeClaim" }];
  });
}

/** An ephemeral volume may use only a claim that was made for its pod. */
export function mayUse(pod: Pod, { type }: ClaimUse, { metadata }: VolumeClaim): boolean {
  return type !== "ephemeral" || (metadata.ownerReferences ?? []).some(({ uid }) => uid === pod.metadata.uid);
}

/** Old charts name the class in an annotation, which Kubernetes still prefers to the field. */
export function classNameOf({ metadata, spec }: VolumeClaim): string | undefined {
  return metadata.annotations?.["volume.beta.kubernetes.io/storage-class"] ?? spec?.storageClassName;
}

export function selectedNodeOf({ metadata }: VolumeClaim): string | undefined {
  return metadata.annotations?.[SELECTED_NODE];
}

export function isDefaultClass({ metadata: { annotations = {} } }: StorageClass): boolean {
  return [DEFAULT_CLASS, "storageclass.beta.kubernetes.io/is-default-class"].some((key) => annotations[key] === "true");
}

/** Among several defaults, Kubernetes takes the newest, and then the first by name. */
export function defaultClassOf(classes: StorageClass[]): StorageClass | undefined {
  const madeAt = ({ metadata }: StorageClass): string => metadata.creationTimestamp ?? "";
  const isBefore = (one: StorageClass, other: StorageClass): boolean =>
    madeAt(one) === madeAt(other) ? one.metadata.name < other.metadata.name : madeAt(one) > madeAt(other);
  return classes.filter(isDefaultClass).sort((one, other) => (isBefore(one, other) ? -1 : 1))[0];
}

/** A class with no provisioner only groups volumes that were made by hand. */
export function hasProvisioner({ provisioner }: StorageClass): boolean {
  return provisioner !== "kubernetes.io/no-provisioner";
}
