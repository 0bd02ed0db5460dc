import { ANNOTATION, OUR_PREFIX } from "./marks.ts";
import type { KubeObject, Labels } from "./objects.ts";

/** What podferry noted on an object when it last wrote it. Anyone may edit the note, so a broken one counts as empty. */
export function lastWritten({ metadata }: KubeObject): Record<string, unknown> {
  try {
    return { ...JSON.parse(metadata.annotations?.[ANNOTATION.written] ?? "{}") };
  } catch {
    return {};
  }
}

/** One list of names from that note. */
export function writtenNames(note: Record<string, unknown>, field: string): string[] {
  const names = note[field];
  return Array.isArray(names) ? names : [];
}

/** The entries that others put there, with podferry's `wanted` ones in place of those that it `wrote` before. */
export function overlay(current: Labels | undefined, wrote: string[], wanted: Labels): Labels {
  return { ...pickEntries(current, (key) => !wrote.includes(key)), ...wanted };
}

export function pickEntries(entries: Labels | undefined, keep: (key: string) => boolean): Labels {
  return Object.fromEntries(Object.entries(entries ?? {}).filter(([key]) => keep(key)));
}

/** The labels or annotations that a tenant may put on a host object. `kubectl apply` leaves a whole object in one. */
export function tenantEntries(entries: Labels | undefined): Labels {
  return pickEntries(
    entries,
    (key) => !key.startsWith(OUR_PREFIX) && key !== "kubectl.kubernetes.io/last-applied-configuration",
  );
}
