// The claim `shop/db` at each stage, for tests of the storage rules.
import {
  DEFAULT_CLASS,
  HOSTNAME,
  NODE,
  PERSISTENT_VOLUME,
  SELECTED_NODE,
  STORAGE_CLASS,
  STORAGE_PROVISIONER,
  VOLUME_CLAIM,
} from "../../shared/k8s/mod.ts";
import { sourceRecording } from "../../shared/policy/mod.ts";
import { ANNOTATION, LABEL, LENT_CLASSES, PROVISIONER } from "../../shared/protocol/mod.ts";
import { mergeJson } from "../../shared/testing/memory/patched.ts";

export const CLAIM_UID = "0a0a0a0a-0000-4000-8000-000000000001";
export const VOLUME_NAME = `podferry-${CLAIM_UID}`;

const sizeOf = (storage) => ({ accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } });

/** Each sample takes merge patches. */
function sample(object) {
  return (...patches): never => patches.reduce(mergeJson, structuredClone(object));
}

export const hostNode = sample({ ...NODE, metadata: { name: "n1", labels: { [HOSTNAME]: "n1" } } });

export const mirror = sample({
  ...NODE,
  metadata: { name: "n1", labels: { [LABEL.host]: "east", [LABEL.hostname]: "n1.internal" } },
});

export const hostClass = sample({
  ...STORAGE_CLASS,
  metadata: { name: "fast" },
  provisioner: "disks.example.test",
  reclaimPolicy: "Delete",
  volumeBindingMode: "WaitForFirstConsumer",
});
export const AS_DEFAULT = { metadata: { annotations: { [DEFAULT_CLASS]: "true" } } };

export const tenantClass = sample(
  hostClass({
    metadata: { annotations: { [ANNOTATION.sourceName]: "fast" } },
    provisioner: PROVISIONER,
    allowedTopologies: [{ matchLabelExpressions: [{ key: LABEL.host, values: ["east"] }] }],
  }),
);

export const lentClass = sample({
  name: "fast",
  reclaimPolicy: "Delete",
  allowVolumeExpansion: false,
  isDefault: false,
  topologies: [],
});
export const lentClasses = sample({ ...LENT_CLASSES, metadata: { name: "east" }, classes: [lentClass()] });

export const selectedClaim = sample({
  ...VOLUME_CLAIM,
  metadata: {
    namespace: "shop",
    name: "db",
    uid: CLAIM_UID,
    annotations: { [SELECTED_NODE]: "n1", [STORAGE_PROVISIONER]: PROVISIONER },
  },
  spec: { storageClassName: "fast", ...sizeOf("1Gi") },
  status: { phase: "Pending" },
});
export const boundClaim = sample(
  selectedClaim({ spec: { volumeName: VOLUME_NAME }, status: { phase: "Bound", capacity: { storage: "1Gi" } } }),
);

export const pendingHostClaim = sample({
  ...VOLUME_CLAIM,
  metadata: {
    namespace: "shop",
    name: VOLUME_NAME,
    uid: "host-claim-uid",
    labels: { [LABEL.tenantUid]: CLAIM_UID },
    annotations: { [SELECTED_NODE]: "n1", [ANNOTATION.node]: "n1", [ANNOTATION.sourceName]: "db" },
  },
  spec: { storageClassName: "fast", ...sizeOf("1Gi") },
  status: { phase: "Pending" },
});
export const boundHostClaim = sample(
  pendingHostClaim({ spec: { volumeName: "real" }, status: { phase: "Bound", capacity: { storage: "1Gi" } } }),
);
export const USED = { metadata: { annotations: { [ANNOTATION.used]: "true" } } };
export const UNSELECTED = { metadata: { annotations: { [SELECTED_NODE]: null } } };
export const TERMINATING = {
  metadata: { deletionTimestamp: "2030-01-01T00:00:00Z", finalizers: ["example.test/hold"] },
};

export const standIn = sample({
  ...PERSISTENT_VOLUME,
  metadata: { name: VOLUME_NAME },
  spec: {
    claimRef: { namespace: "shop", name: "db", uid: CLAIM_UID },
    capacity: { storage: "1Gi" },
    persistentVolumeReclaimPolicy: "Delete",
    csi: sourceRecording({ host: "east", namespace: "shop", name: VOLUME_NAME, uid: "host-claim-uid" }),
  },
  status: { phase: "Bound" },
});
export const RELEASED = { status: { phase: "Released" } };
