// A copy is compared with what was last written to it, and not with what it holds now. So a sync fights no default
// and no controller. The record is in the annotation `podferry.dev/written`, and is a stored format.
import { isDeepStrictEqual } from "node:util";
import { exactPatch, isMapping, type KubeObject, type Mapping, type MergePatch, ownField } from "../../k8s/mod.ts";
import { lastWritten } from "../../policy/mod.ts";
import { digest } from "../../protocol/mod.ts";
import type { SyncedObject } from "./sync.ts";

/** The keys of what was written, with a digest in place of each value. */
type Outline = string | { [key: string]: Outline };

/** What it takes to tell, from a copy's `observedGeneration`, which generation of the source was observed. */
export interface Generations {
  source: number;
  /** The copy's own generation before it got the source's fields. Any later one has them. */
  after: number;
  /** The source's generation that had been observed by then. */
  earlier: number;
}

export interface LastWrite {
  outline?: Outline;
  generations?: Generations;
}

/** An object's annotations may take 256 KiB together, so a larger outline is made less deep. */
const LONGEST_OUTLINE = 32 * 1024;
const DEPTHS = [32, 6, 4, 3, 2, 1];

export function lastWriteOf(copy: KubeObject): LastWrite {
  return lastWritten(copy);
}

export function outlineOf(written: object): Outline {
  for (const depth of DEPTHS) {
    const outline = outlineTo(depth, written);
    if (JSON.stringify(outline).length <= LONGEST_OUTLINE) return outline;
  }
  return digestOf(written);
}

/** The merge patch with the fields that differ from the outline. What others have changed or added stays. */
export function changesSince(outline: Outline | undefined, wanted: Mapping, current: Mapping): MergePatch | undefined {
  if (typeof outline === "string") return outline === digestOf(wanted) ? undefined : exactPatch(current, wanted);
  const changes: [string, unknown][] = [];
  for (const field of Object.keys({ ...outline, ...wanted })) {
    const before = ownField(outline ?? {}, field) as Outline | undefined;
    const change = changeOf(before, ownField(wanted, field), ownField(current, field));
    if (change !== undefined) changes.push([field, change]);
  }
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

function changeOf(before: Outline | undefined, wanted: unknown, current: unknown): unknown {
  if (wanted === undefined) return current === undefined ? undefined : null;
  if (before === digestOf(wanted)) return undefined;
  if (!isMapping(wanted)) return wanted;
  if (isMapping(current)) return changesSince(before, wanted, current);
  // The API server or a controller has removed the whole field. It comes back whole, and only with a change in it.
  return isMapping(before) && isDeepStrictEqual(before, outlineTo(DEPTHS[0] as number, wanted)) ? undefined : wanted;
}

/** The generations after a write that brings a copy up to its source. */
export function generationsAfter(
  source: KubeObject,
  current: SyncedObject | undefined,
  changesFields: boolean,
): Generations | undefined {
  const { generation } = source.metadata;
  if (generation === undefined) return undefined;
  const before = current && lastWriteOf(current).generations;
  if (!before) return { source: generation, after: 0, earlier: 0 };
  if (!changesFields) return { ...before, source: generation };
  const earlier = observedGenerationOf(current, current.status?.observedGeneration ?? 0);
  return { source: generation, after: current.metadata.generation ?? 0, earlier };
}

/** The source's generation that a controller has observed, when it has observed this one of the copy. */
export function observedGenerationOf(copy: KubeObject, observed: number): number {
  const { generations } = lastWriteOf(copy);
  if (!generations) return 0;
  // A write that changes nothing once defaults are filled in leaves the copy's generation as it was.
  const hasFields = observed > generations.after || observed === copy.metadata.generation;
  return hasFields ? generations.source : generations.earlier;
}

function outlineTo(depth: number, value: unknown): Outline {
  if (depth === 0 || !isMapping(value)) return digestOf(value);
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, outlineTo(depth - 1, field)]));
}

function digestOf(value: unknown): string {
  return digest(JSON.stringify(value), 12);
}
