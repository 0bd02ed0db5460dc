// The objects on the host that stand for those of one tenant namespace.
import { ApiError } from "../../../k8s/mod.ts";
import { isCopyForPods, isLasting } from "../../../policy/mod.ts";
import { LABEL, REASON } from "../../../protocol/mod.ts";
import type { LinkContext, Outcome, Reader } from "../../contract.ts";
import { untilWatched } from "../../until-watched.ts";
import { nameInUse } from "../refusals.ts";
import type { KindSync, SyncedObject } from "../sync.ts";
import { wantedCopy, withMarks } from "../wanted-copy.ts";
import { type CopyState, writeCopy } from "../write-copy.ts";

/** How many times one write is tried again without a further part that the host has refused. */
const MOST_CONCESSIONS = 2;

/** Which of a namespace's objects have copies: all, those that have one already, or none. */
export type Extent = "all" | "existing" | "none";

export interface Scope {
  namespace: string;
  extent: Extent;
  /** Unset: all of the namespace. */
  names?: string[];
}

export interface Kept {
  outcome: Outcome;
  /** The names that must be looked at again. */
  pending: string[];
  /** The first error that may pass or, if there is none, the first refusal. */
  failure?: unknown;
}

/** One object that fails holds up no other. */
export async function keepCopies(sync: KindSync, scope: Scope, context: LinkContext): Promise<Kept> {
  const { namespace, extent } = scope;
  const { link, tenant, host } = context;
  const onHost = await readLive(sync, scope, host);
  const inTenant = extent === "none" ? new Map() : await readLive(sync, scope, tenant);
  const copied: string[] = [];
  const keepCopy = async (name: string): Promise<void> => {
    const current = onHost.get(name);
    const source = extent === "all" || isCopyForPods(current) ? inTenant.get(name) : undefined;
    const copy = source && wantedCopy(sync, source, { namespace, name }, link);
    if (current && !isCopyForPods(current)) {
      if (copy) throw nameInUse(REASON.notOurs, link.host, current);
      return;
    }
    const wanted = copy && withMarks(copy, { [LABEL.copy]: "true" });
    await writeWhatIsAccepted(sync, { current, wanted, source }, context);
    if (copy) copied.push(name);
  };
  const failures = new Map<string, unknown>();
  for (const name of new Set([...onHost.keys(), ...inTenant.keys()])) {
    await keepCopy(name).catch((error) => failures.set(name, error));
  }
  const errors = [...failures.values()];
  const outcome = await untilWatched(
    host,
    sync.kind,
    copied.map((name) => ({ namespace, name })),
  );
  const pending = [...failures.keys(), ...(outcome ? copied : [])];
  return { outcome, pending, failure: errors.find((error) => !isLasting(error)) ?? errors[0] };
}

/** A part of a copy that the host refuses must not hold up every later change to the rest. The refusal is still thrown. */
async function writeWhatIsAccepted(
  sync: KindSync,
  state: CopyState,
  context: LinkContext,
  concessions = MOST_CONCESSIONS,
): Promise<void> {
  try {
    await writeCopy(sync, state, context);
  } catch (error) {
    if (concessions === 0 || !state.wanted || !(error instanceof ApiError)) throw error;
    const less = sync.ifRefused?.(state.wanted, error);
    // Through JSON, as every wanted copy is, so that a field which is undefined is missing.
    const wanted = less && JSON.parse(JSON.stringify(less));
    if (wanted) await writeWhatIsAccepted(sync, { ...state, wanted }, context, concessions - 1);
    throw error;
  }
}

async function readLive(
  { kind }: KindSync,
  { namespace, names }: Scope,
  side: Reader,
): Promise<Map<string, SyncedObject>> {
  const get = async (name: string): Promise<SyncedObject | undefined> =>
    (await side.get(kind, { namespace, name }, { from: "live" })).object;
  const found = names ? await Promise.all(names.map(get)) : await side.list(kind, { namespace, from: "live" });
  return new Map(found.flatMap((object) => (object ? [[object.metadata.name, object]] : [])));
}
