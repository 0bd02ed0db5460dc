import type { Kind } from "./objects.ts";

export const VOLUME_CLAIM: Kind = { apiVersion: "v1", kind: "PersistentVolumeClaim" };

/** On a host namespace whose tenant namespace is gone, or outside `pods.namespaces`: why it stays. */
export const KEPT_ANNOTATION = "podferry.dev/kept";
