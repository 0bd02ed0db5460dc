// The simulation's classes, and how its own parts read claims, volumes and pods.
import {
  type PersistentVolume,
  type Pod,
  STORAGE_CLASS,
  type StorageClass,
  type VolumeClaim,
  WAITS_FOR_CONSUMER,
} from "../../shared/k8s/mod.ts";

export type Policy = "Delete" | "Retain";

export const CLASS_NAMES: Record<Policy, string> = { Delete: "scratch", Retain: "lasting" };

export function hostClass(reclaimPolicy: Policy): StorageClass {
  return {
    ...STORAGE_CLASS,
    metadata: { name: CLASS_NAMES[reclaimPolicy] },
    provisioner: "disks.example.test",
    reclaimPolicy,
    allowVolumeExpansion: true,
    volumeBindingMode: WAITS_FOR_CONSUMER,
  };
}

/** A simulated pod has at most one claim. */
export function claimNameOf({ spec }: Pod): string | undefined {
  return spec.volumes?.[0]?.persistentVolumeClaim?.claimName;
}

/** Every size is a whole number of Gi. */
export function requestOf({ spec }: VolumeClaim): number {
  return Number.parseInt(spec?.resources?.requests?.storage ?? "0", 10);
}

export function capacityOf({ status }: VolumeClaim): number {
  return Number.parseInt(status?.capacity?.storage ?? "0", 10);
}

export function sizeOf({ spec }: PersistentVolume): number {
  return Number.parseInt(spec?.capacity?.storage ?? "0", 10);
}

/** The UID of the host claim that a stand-in records. */
export function recordOf({ spec }: PersistentVolume): string | undefined {
  return spec?.csi?.volumeHandle;
}
