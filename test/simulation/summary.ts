// How a trace and a violation speak of an object.
import { isKind, type KubeObject, POD } from "../../shared/k8s/mod.ts";
import { restartsOf } from "./kubelet.ts";
import { WIDGET } from "./widget.ts";

export function nameOf({ kind, metadata }: KubeObject): string {
  return `${kind} ${metadata.name} (${metadata.uid})`;
}

export function revisionOf({ metadata }: KubeObject): number {
  return Number(metadata.labels?.revision ?? 0);
}

/** What must be the same on both sides in the end. */
export function summaryOf(object: KubeObject): string {
  const revision = `revision ${revisionOf(object)}`;
  if (isKind(POD, object)) return `${object.status?.phase}/${restartsOf(object)} restarts/${revision}`;
  if (isKind(WIDGET, object)) return `size ${object.spec.size}/report ${object.status?.report ?? 0}/${revision}`;
  return revision;
}

export function describe(object: KubeObject): string {
  const { namespace, generation, deletionTimestamp } = object.metadata;
  const parts = [`${nameOf(object)}${namespace ? ` in ${namespace}` : ""}`, summaryOf(object)];
  if (isKind(WIDGET, object))
    parts.push(`generation ${generation}, observed ${object.status?.observedGeneration ?? 0}`);
  if (deletionTimestamp) parts.push("terminating");
  return parts.join(", ");
}
