// A host pod carries a record of what podferry last asked for in each field that can change. A field is written
// again only when the tenant's wish differs from that record, so what the host has made of it is never undone.
import { ANNOTATION, digest, LABEL, type Labels, lastWritten, type Pod } from "../../shared/model/mod.ts";

/** By `<part>/<name>`. The parts: label, annotation, image, resources, tolerations, deadline. */
export type Fields = Map<string, unknown>;

/** Fingerprints by field; `undefined` removes one. */
export type Entries = Record<string, string | undefined>;

export interface PodPatch {
  metadata?: { labels?: object; annotations?: object; ownerReferences?: object[] };
  spec?: object;
  status?: object;
}

export function changeableFields({ metadata, spec }: Pod): Fields {
  const fields: Fields = new Map();
  for (const [key, value] of Object.entries(metadata.labels ?? {})) {
    if (key !== LABEL.tenantUid) fields.set(`label/${key}`, value);
  }
  for (const [key, value] of Object.entries(metadata.annotations ?? {})) fields.set(`annotation/${key}`, value);
  for (const { name, image, resources } of [...(spec.initContainers ?? []), ...spec.containers]) {
    fields.set(`image/${name}`, image).set(`resources/${name}`, resources ?? {});
  }
  if (spec.resources) fields.set("resources/", spec.resources);
  if (spec.activeDeadlineSeconds !== undefined) fields.set("deadline/", spec.activeDeadlineSeconds);
  return fields.set("tolerations/", spec.tolerations ?? []);
}

/** Short values stand for themselves. This is a stored format: a change would rewrite every running pod's fields. */
export function fingerprint(value: unknown): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.length <= 12 ? text : `#${digest(text, 12)}`;
}

function recordOf(fields: Fields): Labels {
  return Object.fromEntries([...fields].map(([field, value]) => [field, fingerprint(value)]));
}

export function withRecord(pod: Pod): Pod {
  const annotations = {
    ...pod.metadata.annotations,
    [ANNOTATION.written]: JSON.stringify(recordOf(changeableFields(pod))),
  };
  return { ...pod, metadata: { ...pod.metadata, annotations } };
}

/** The patch, made to also put these entries into the host pod's record. */
export function recording(hostPod: Pod, entries: Entries, patch: PodPatch): PodPatch {
  const record = JSON.stringify({ ...lastWritten(hostPod), ...entries });
  const annotations = { ...patch.metadata?.annotations, [ANNOTATION.written]: record };
  return { ...patch, metadata: { ...patch.metadata, annotations } };
}
