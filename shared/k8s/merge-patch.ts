import { isDeepStrictEqual } from "node:util";
import { isMapping } from "./json-tree.ts";

export type MergePatch = Record<string, unknown>;

/** An API server leaves out nulls and empty lists, so neither differs from a missing field. */
function isAbsent(value: unknown): boolean {
  return value === undefined || value === null || (Array.isArray(value) && value.length === 0);
}

/** Whether two JSON values mean the same to an API server. */
export function sameJson(one: unknown, other: unknown): boolean {
  if (one === other || (isAbsent(one) && isAbsent(other))) return true;
  if (Array.isArray(one) && Array.isArray(other)) {
    return one.length === other.length && one.every((element, index) => sameJson(element, other[index]));
  }
  if (!isMapping(one) || !isMapping(other)) return false;
  for (const field in one) if (!sameJson(one[field], ownField(other, field))) return false;
  for (const field in other) if (!Object.hasOwn(one, field) && !isAbsent(other[field])) return false;
  return true;
}

/** The JSON merge patch that turns `current` into `wanted`, or nothing where they are the same. */
export function mergePatch(current: object = {}, wanted: object = {}): MergePatch | undefined {
  const from = current as MergePatch;
  const to = wanted as MergePatch;
  const changes: [string, unknown][] = [];
  for (const field of Object.keys({ ...from, ...to })) {
    const before = ownField(from, field);
    const after = ownField(to, field);
    if (sameJson(before, after)) continue;
    if (isMapping(before) && isMapping(after)) changes.push([field, mergePatch(before, after)]);
    else changes.push([field, isAbsent(after) ? null : after]);
  }
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

/** A label may well be called `constructor`, and a ConfigMap's key `__proto__`. */
export function ownField(map: MergePatch, field: string): unknown {
  return Object.hasOwn(map, field) ? map[field] : undefined;
}

/** As `mergePatch`, for a custom resource, in which an empty list is a value and not an absence. */
export function exactPatch(current: object = {}, wanted: object = {}): MergePatch | undefined {
  const changes: [string, unknown][] = [];
  for (const field of Object.keys({ ...current, ...wanted })) {
    const before = ownField(current as MergePatch, field) ?? null;
    const after = ownField(wanted as MergePatch, field) ?? null;
    if (isMapping(before) && isMapping(after)) {
      const patch = exactPatch(before, after);
      if (patch) changes.push([field, patch]);
    } else if (!isDeepStrictEqual(before, after)) {
      changes.push([field, after]);
    }
  }
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}
