import {
  ApiError,
  CONFIG_MAP,
  exactPatch,
  isAmong,
  type KubeObject,
  type Labels,
  type Mapping,
  type MergePatch,
  type Metadata,
  pickEntries,
  SECRET,
  sameJson,
  sameKind,
} from "../../k8s/mod.ts";
import { sourceUidOf } from "../../policy/mod.ts";
import { ANNOTATION, otherSide, REASON, Refusal } from "../../protocol/mod.ts";
import type { LinkContext } from "../contract.ts";
import {
  changesSince,
  type Generations,
  generationsAfter,
  type LastWrite,
  lastWriteOf,
  outlineOf,
} from "./last-write.ts";
import type { Sync, SyncedObject } from "./sync.ts";
import { fieldsOf, withMarks } from "./wanted-copy.ts";

/** One name on the side that a sync writes to: what is there, and what should be. */
export interface CopyState {
  current: SyncedObject | undefined;
  /** With the labels that make it a copy. */
  wanted: SyncedObject | undefined;
  source: SyncedObject | undefined;
}

/** Whether `writeCopy` would delete what is there. */
export function deletesCopy(sync: Sync, { current, wanted }: CopyState): boolean {
  if (!current || !wanted) return current !== undefined;
  if (sourceUidOf(current) !== sourceUidOf(wanted) || sync.mustRecreate?.(current, wanted)) return true;
  if (!isAmong([CONFIG_MAP, SECRET], current)) return false;
  return current.type !== wanted.type || (current.immutable === true && !sameJson(fieldsOf(current), fieldsOf(wanted)));
}

/**
 * Creates, patches, recreates or deletes one copy. The caller has made sure that what is there is the sync's own.
 * It returns the copy, if that is still the one that was there.
 */
export async function writeCopy(sync: Sync, state: CopyState, context: LinkContext): Promise<SyncedObject | undefined> {
  const { current, wanted, source } = state;
  const { link, target } = context;
  if (current && wanted && !deletesCopy(sync, state)) {
    const patch = sync.changes
      ? sync.changes(current, wanted, { link, source })
      : changesOf(sync, current, wanted, source);
    return patch ? target.patch(current, patch) : current;
  }
  if (current?.metadata.deletionTimestamp && current.metadata.finalizers?.length) {
    if (!wanted) return undefined;
    const message = `a finalizer on ${link[otherSide(sync.from)]} holds the earlier ${current.kind} ${current.metadata.name}`;
    throw new Refusal(REASON.hostRefused, message);
  }
  if (current) await target.delete(current);
  if (wanted) await create(sync, wanted, source, context);
  return undefined;
}

async function create(
  sync: Sync,
  wanted: SyncedObject,
  source: SyncedObject | undefined,
  { target }: LinkContext,
): Promise<void> {
  const { status, ...copy } = wanted;
  const record = recordOf(sync, wanted, source && generationsAfter(source, undefined, true));
  const recorded = sync.changes ? copy : withMarks(copy, {}, { [ANNOTATION.written]: record });
  try {
    await target.create(recorded);
  } catch (error) {
    const another = error instanceof ApiError && sync.ifRefused?.(recorded, error);
    if (!another) throw error;
    await target.create(another);
  }
}

function changesOf(
  sync: Sync,
  current: SyncedObject,
  wanted: SyncedObject,
  source: SyncedObject | undefined,
): object | undefined {
  const { outline } = lastWriteOf(current);
  const sinceLastWrite = () => changesSince(outline, recordedPartOf(sync, wanted), recordedPartOf(sync, current));
  const { metadata: marks, ...fields } =
    (isHeldToSource(sync, wanted) ? withEditsUndone(outline, current, wanted) : sinceLastWrite()) ?? {};
  const changesFields = Object.keys(fields).length > 0;
  const record = recordOf(sync, wanted, source && generationsAfter(source, current, changesFields));
  if (!marks && !changesFields && record === current.metadata.annotations?.[ANNOTATION.written]) return undefined;
  const { labels, annotations } = (marks ?? {}) as Partial<Metadata>;
  return { ...fields, metadata: { labels, annotations: { ...annotations, [ANNOTATION.written]: record } } };
}

/** Edits to a host's object in a tenant are undone. A Secret's values are compared too, since a digest could be guessed. */
function isHeldToSource({ from }: Sync, copy: KubeObject): boolean {
  return from === "host" || sameKind(SECRET, copy);
}

/** Labels and annotations that others have added stay, since they may be a controller's. */
function withEditsUndone(
  outline: LastWrite["outline"],
  current: SyncedObject,
  wanted: SyncedObject,
): MergePatch | undefined {
  const ours = (marks: "labels" | "annotations"): Labels => {
    const written = Object(Object(outline).metadata?.[marks]);
    return pickEntries(current.metadata[marks], (key) => Object.hasOwn({ ...written, ...wanted.metadata[marks] }, key));
  };
  const now = { ...fieldsOf(current), metadata: { labels: ours("labels"), annotations: ours("annotations") } };
  return exactPatch(now, { ...fieldsOf(wanted), metadata: marksOf(wanted) });
}

function recordOf(sync: Sync, wanted: SyncedObject, generations: Generations | undefined): string {
  return JSON.stringify({ outline: outlineOf(recordedPartOf(sync, wanted)), generations } satisfies LastWrite);
}

function recordedPartOf(sync: Sync, copy: SyncedObject): Mapping {
  return { ...(!isHeldToSource(sync, copy) && fieldsOf(copy)), metadata: marksOf(copy) };
}

function marksOf({ metadata: { labels = {}, annotations = {} } }: KubeObject): Mapping {
  return { labels, annotations };
}
