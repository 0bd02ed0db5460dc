// A host pod carries a record of what podferry last asked for in each field that can change. A field is written
// again only when the tenant's wish differs from that record, so what the host has made of it is never undone.
import { ANNOTATION, digest, LABEL, type Labels, type Pod } from "../../shared/model/mod.ts";

/** By `<part>/<name>`. The parts: label, annotation, image, resources, tolerations, deadline. */
export type Fields = Map<string, unknown>;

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

export function recordOf(fields: Fields): Labels {
  return Object.fromEntries([...fields].map(([field, value]) => [field, fingerprint(value)]));
}

export function withRecord(pod: Pod): Pod {
  const annotations = {
    ...pod.metadata.annotations,
    [ANNOTATION.written]: JSON.stringify(recordOf(changeableFields(pod))),
  };
  return { ...pod, metadata: { ...pod.metadata, annotations } };
}
