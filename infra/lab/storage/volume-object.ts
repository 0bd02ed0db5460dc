import {
  formatQuantity,
  type Node,
  PERSISTENT_VOLUME,
  type PersistentVolume,
  PROVISIONED_BY,
  parseQuantity,
  type StorageClass,
  VOLUME_CLAIM,
  type VolumeClaim,
} from "../../../shared/k8s/mod.ts";
import { topologyKeyOf } from "./class-object.ts";

type VolumeSpec = NonNullable<PersistentVolume["spec"]>;

const GIBIBYTE = parseQuantity("1Gi");

export function volumeNameFor({ metadata }: VolumeClaim): string {
  return `pvc-${metadata.uid}`;
}

/** The claim's request, rounded up to whole GiB as a cloud's disks are. */
export function sizeFor({ spec }: VolumeClaim): string {
  const requested = parseQuantity(spec?.resources?.requests?.storage ?? "0");
  const gibibytes = (requested + GIBIBYTE - 1n) / GIBIBYTE;
  return formatQuantity(gibibytes * GIBIBYTE, "1Gi");
}

/** A class that binds at once selects no node, and its volumes are tied to none. */
export function affinityFor(storageClass: StorageClass, node: Node | undefined): VolumeSpec["nodeAffinity"] {
  const key = topologyKeyOf(storageClass);
  if (!key || !node) return undefined;
  const value = node.metadata.labels?.[key];
  if (value === undefined) throw new Error(`node ${node.metadata.name} has no label ${key}`);
  return { required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: "In", values: [value] }] }] } };
}

/** A volume that only this claim can bind. `place` says where its data is, and which nodes reach it. */
export function volumeObject(claim: VolumeClaim, storageClass: StorageClass, place: VolumeSpec): PersistentVolume {
  const { namespace, name, uid } = claim.metadata;
  return {
    ...PERSISTENT_VOLUME,
    metadata: { name: volumeNameFor(claim), annotations: { [PROVISIONED_BY]: storageClass.provisioner } },
    spec: {
      claimRef: { ...VOLUME_CLAIM, namespace, name, uid },
      capacity: { storage: sizeFor(claim) },
      accessModes: claim.spec?.accessModes,
      volumeMode: claim.spec?.volumeMode,
      storageClassName: storageClass.metadata.name,
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
      ...place,
    },
  };
}
