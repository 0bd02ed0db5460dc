import { LABEL, type LinkConfig, type Node } from "podferry";
import {
  type NodeSelectorTerm,
  PERSISTENT_VOLUME,
  type PersistentVolume,
  PROVISIONED_BY,
  type StorageClass,
  VOLUME_CLAIM,
  type VolumeClaim,
} from "podferry/k8s";
import { addedLabels, PROVISIONER, sourceRecording, type VolumeView } from "podferry/policy";

export interface Binding {
  claim: VolumeClaim;
  tenantClass: StorageClass;
  hostClaim: VolumeClaim;
  view: VolumeView;
  /** The mirror of the node that the volume was made for. */
  mirror: Node | undefined;
}

/** Unset where the volume must be pinned to a mirror that is not there. */
export function newStandIn(binding: Binding, link: LinkConfig): PersistentVolume | undefined {
  const { claim, tenantClass, hostClaim, view, mirror } = binding;
  const nodeSelectorTerms = affinityOf(view, mirror, link);
  if (!nodeSelectorTerms) return undefined;
  const { namespace = "", name: claimName, uid } = claim.metadata;
  const { name } = hostClaim.metadata;
  return {
    ...PERSISTENT_VOLUME,
    metadata: { name, labels: { [LABEL.host]: link.host }, annotations: { [PROVISIONED_BY]: PROVISIONER } },
    spec: {
      claimRef: { ...VOLUME_CLAIM, namespace, name: claimName, uid },
      storageClassName: tenantClass.metadata.name,
      persistentVolumeReclaimPolicy: tenantClass.reclaimPolicy,
      capacity: hostClaim.status?.capacity,
      accessModes: claim.spec?.accessModes,
      volumeMode: claim.spec?.volumeMode,
      // Kubernetes binds the two only if they have the same.
      volumeAttributesClassName: claim.spec?.volumeAttributesClassName || undefined,
      csi: sourceRecording({ host: link.host, namespace, name, uid: view.hostClaimUid }),
      nodeAffinity: { required: { nodeSelectorTerms } },
    },
  };
}

/** The real volume's affinity, on this host alone. Where mirrors' labels cannot say it, one node is sure to be right. */
function affinityOf({ terms }: VolumeView, mirror: Node | undefined, link: LinkConfig): NodeSelectorTerm[] | undefined {
  const onHost = ({ matchExpressions = [] }: NodeSelectorTerm): NodeSelectorTerm => ({
    matchExpressions: [...matchExpressions, { key: LABEL.host, operator: "In", values: [link.host] }],
  });
  const added = addedLabels(link);
  const isOverridden = ({ matchExpressions = [] }: NodeSelectorTerm): boolean =>
    matchExpressions.some(({ key }) => Object.hasOwn(added, key));
  if (terms && !terms.some(isOverridden)) return (terms.length > 0 ? terms : [{}]).map(onHost);
  const hostname = mirror?.metadata.labels?.[LABEL.hostname];
  if (hostname === undefined) return undefined;
  return [onHost({ matchExpressions: [{ key: LABEL.hostname, operator: "In", values: [hostname] }] })];
}
