import type { PersistentVolume } from "../../../shared/k8s/mod.ts";

/** The part of a volume's spec that tells a kubelet where the data is. */
export type VolumeSource = Pick<NonNullable<PersistentVolume["spec"]>, "csi" | "hostPath">;

/** Where a provisioner keeps its volumes' data. Either call may be repeated. */
export interface Backing {
  /** Makes room for a volume, which starts as a copy of `original` if that names one. */
  create(volume: string, original?: string): Promise<VolumeSource>;
  remove(volume: string): Promise<void>;
}

/** Volumes that hold nothing, for nodes that mount nothing. */
export function noBacking(driver: string): Backing {
  return {
    create: async (volume) => ({ csi: { driver, volumeHandle: volume } }),
    remove: async () => {},
  };
}
