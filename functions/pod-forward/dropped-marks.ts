// The downward API still gives the value of a label or annotation that `pods.dropMarks` keeps from the host pod.

import type { Pod } from "podferry";
import type { Container, Labels, PodSpec, Projection, Volume } from "podferry/k8s";
import { digest, matchesAnyPattern, OUR_PREFIX } from "podferry/policy";

/**
 * Such a value is kept in a host pod's annotation, named with this prefix and a digest of the field's path. The name is
 * a stored format.
 */
const SUBSTITUTE_PREFIX = `${OUR_PREFIX}mark-`;

/** The spec with each reference to a dropped mark pointed at an annotation of podferry's, and those annotations. */
export function withDroppedMarks(pod: Pod, dropMarks: string[] = []): { spec: PodSpec; annotations: Labels } {
  const { metadata, spec } = pod;
  const annotations: Labels = {};
  if (dropMarks.length === 0) return { spec, annotations };

  const redirect = <T extends { fieldRef?: { fieldPath: string } }>(holder: T): T => {
    const path = String(holder.fieldRef?.fieldPath);
    const [, map, key = ""] = /^metadata\.(labels|annotations)\['(.+)'\]$/.exec(path) ?? [];
    if (!map || !matchesAnyPattern(dropMarks, key)) return holder;
    const marks = (map === "labels" ? metadata.labels : metadata.annotations) ?? {};
    const substitute = SUBSTITUTE_PREFIX + digest(path, 16);
    annotations[substitute] = Object.hasOwn(marks, key) ? (marks[key] ?? "") : "";
    return { ...holder, fieldRef: { ...holder.fieldRef, fieldPath: `metadata.annotations['${substitute}']` } };
  };
  const inContainer = <T extends Container>(container: T): T => ({
    ...container,
    env: container.env?.map((each) => (each.valueFrom ? { ...each, valueFrom: redirect(each.valueFrom) } : each)),
  });
  const inSource = <T extends Volume | Projection>(source: T): T => {
    const { downwardAPI } = source;
    return downwardAPI
      ? { ...source, downwardAPI: { ...downwardAPI, items: downwardAPI.items?.map(redirect) } }
      : source;
  };
  const inVolume = (volume: Volume): Volume => {
    const { projected } = volume;
    return projected
      ? { ...volume, projected: { ...projected, sources: projected.sources?.map(inSource) } }
      : inSource(volume);
  };
  const redirected = {
    ...spec,
    containers: spec.containers.map(inContainer),
    initContainers: spec.initContainers?.map(inContainer),
    ephemeralContainers: spec.ephemeralContainers?.map(inContainer),
    volumes: spec.volumes?.map(inVolume),
  };
  return { spec: redirected, annotations };
}
