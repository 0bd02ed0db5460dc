// Decides what a source's copy is to be: translated, marked as the sync's, and allowed by its guard. It writes nothing.
import { messageOf } from "../../diagnostics/mod.ts";
import type { ObjectName } from "../../k8s/mod.ts";
import { type Link, syncLabels } from "../../policy/mod.ts";
import { ANNOTATION, LABEL, Refusal, SYNC_REASON } from "../../protocol/mod.ts";
import type { LinkContext } from "../contract.ts";
import { copyNameOf, type KindSync, type SyncedObject } from "./sync.ts";
import { wantedCopy, withMarks } from "./wanted-copy.ts";
import type { CopyState } from "./write-copy.ts";

/** `refusal` is set where a sync's guard has the source lose its copy. */
export type GuardedState = CopyState & { refusal?: Refusal };

/** What a call has read for the source that is called `name`. `isReturned` is set where the copy is one of `returns`. */
type Observed = Omit<CopyState, "wanted"> & { name: ObjectName; isReturned?: boolean };

/** Without a guard a refusal is thrown, so that the copy stays as it is. */
export async function copyStateFor(sync: KindSync, observed: Observed, context: LinkContext): Promise<GuardedState> {
  const { source, current } = observed;
  try {
    const wanted = markedCopy(sync, observed, context.link);
    const refusal = wanted && (await sync.guard?.whyRefused(wanted, context));
    return refusal ? { current, wanted: undefined, source, refusal } : { current, wanted, source };
  } catch (error) {
    if (!sync.guard || !(error instanceof Refusal)) throw error;
    return { current, wanted: undefined, source, refusal: error };
  }
}

function markedCopy(sync: KindSync, { name, source, isReturned }: Observed, link: Link): SyncedObject | undefined {
  if (!source) return undefined;
  const copyName = copyNameOf(sync, name, link);
  const copy = translate(sync, source, copyName, link);
  const annotations = copyName.name === name.name ? undefined : { [ANNOTATION.sourceName]: name.name };
  const labels = syncLabels(source, copyName.name, link[sync.from]);
  const returned = isReturned && { [LABEL.returned]: "true" };
  return copy && withMarks(copy, { ...labels, ...returned }, annotations);
}

function translate(sync: KindSync, source: SyncedObject, copyName: ObjectName, link: Link): SyncedObject | undefined {
  try {
    return wantedCopy(sync, source, copyName, link);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const refusal = new Refusal(SYNC_REASON.notTranslated, `the sync cannot translate it: ${messageOf(error)}`);
    throw Object.assign(refusal, { stack: (error as Error | undefined)?.stack });
  }
}
