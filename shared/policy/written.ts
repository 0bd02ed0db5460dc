import { type KubeObject, type Labels, pickEntries } from "../k8s/mod.ts";
import { ANNOTATION } from "../protocol/mod.ts";

/** What podferry recorded on an object when it last wrote it. Anyone may edit the record, so a broken one counts as empty. */
export function lastWritten({ metadata }: KubeObject): Record<string, unknown> {
  try {
    return { ...JSON.parse(metadata.annotations?.[ANNOTATION.written] ?? "{}") };
  } catch {
    return {};
  }
}

/** In a host pod's record: the newest generation of the tenant pod all of whose changes have been made. */
export const GENERATION_FIELD = "generation/";

/** One list of names from that record. */
export function writtenNames(record: Record<string, unknown>, field: string): string[] {
  const names = record[field];
  return Array.isArray(names) ? names : [];
}

/** The entries that others put there, with podferry's `wanted` ones in place of those that it `wrote` before. */
export function overlay(current: Labels | undefined, wrote: string[], wanted: Labels): Labels {
  const ours = new Set(wrote);
  return { ...pickEntries(current, (key) => !ours.has(key)), ...wanted };
}
