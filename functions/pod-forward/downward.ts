// Makes the downward API give the tenant pod's values instead of the host pod's.

import { LABEL, type Pod } from "podferry";
import type { Labels } from "podferry/k8s";
import { ANNOTATION } from "podferry/policy";

/** A volume can only refer to a field, so these refer to the labels and annotations that hold the tenant's values. */
const FILE_FIELDS = new Map([
  ["metadata.namespace", `metadata.labels['${LABEL.tenantNamespace}']`],
  ["metadata.uid", `metadata.labels['${LABEL.tenantUid}']`],
  ["metadata.labels", `metadata.annotations['${ANNOTATION.labels}']`],
  ["metadata.annotations", `metadata.annotations['${ANNOTATION.annotations}']`],
]);

export function withTenantFields<T extends { fieldRef?: { fieldPath: string } }>(file: T): T {
  const fieldPath = FILE_FIELDS.get(file.fieldRef?.fieldPath ?? "");
  return fieldPath ? { ...file, fieldRef: { ...file.fieldRef, fieldPath } } : file;
}

/** A variable's value, for a field that would be the host's on the host pod. None of these ever changes. */
export function tenantValue({ metadata, spec }: Pod, fieldPath: string | undefined): string | undefined {
  switch (fieldPath) {
    case "metadata.namespace":
      return metadata.namespace;
    case "metadata.uid":
      return metadata.uid;
    case "spec.nodeName":
    case "spec.host":
      return spec.nodeName;
    case "spec.serviceAccountName":
      return spec.serviceAccountName ?? "default";
    default:
      return undefined;
  }
}

/** The annotations that `withTenantFields` points at, for a pod that mounts all its labels or annotations. */
export function downwardAnnotations({ metadata, spec }: Pod): Labels {
  const sources = (spec.volumes ?? []).flatMap((volume) => volume.projected?.sources ?? [volume]);
  const files = sources.flatMap(({ downwardAPI }) => downwardAPI?.items ?? []);
  const paths = new Set(files.map(({ fieldRef }) => fieldRef?.fieldPath));
  return {
    ...(paths.has("metadata.labels") && { [ANNOTATION.labels]: asFile(metadata.labels) }),
    ...(paths.has("metadata.annotations") && { [ANNOTATION.annotations]: asFile(metadata.annotations) }),
  };
}

function asFile(entries: Labels = {}): string {
  return Object.keys(entries)
    .sort()
    .map((key) => `${key}=${quoted(String(entries[key]))}`)
    .join("\n");
}

const ESCAPES = new Map([...'"\\\x07\b\f\n\r\t\v'].map((character, index) => [character, '"\\abfnrtv'[index]]));

/** As a kubelet quotes it, with Go's `%q`. */
function quoted(text: string): string {
  const escaped = text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    return `\\${ESCAPES.get(character) ?? numericEscape(code)}`;
  });
  return `"${escaped}"`;
}

function numericEscape(code: number): string {
  const hex = code.toString(16);
  if (code < 0x80) return `x${hex.padStart(2, "0")}`;
  if (code < 0x10000) return `u${hex.padStart(4, "0")}`;
  return `U${hex.padStart(8, "0")}`;
}
