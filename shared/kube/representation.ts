import type { Kind, KubeObject } from "../k8s/mod.ts";

export const JSON_TYPE = "application/json";

/** There is no fall-back to whole objects, so that a Secret's value never arrives unasked. */
export const METADATA_TYPE = `${JSON_TYPE};as=PartialObjectMetadata;g=meta.k8s.io;v=v1`;
export const METADATA_LIST_TYPE = `${JSON_TYPE};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1`;

/** Gives an object the same shape however it came: list items lack a kind, and bare metadata has one of its own. */
export function normalize<T extends KubeObject>({ apiVersion, kind }: Kind, object: T): T {
  object.apiVersion = apiVersion;
  object.kind = kind;
  delete object.metadata.managedFields;
  return object;
}
