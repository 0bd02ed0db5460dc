// The objects on the host that stand for those of one tenant namespace.
import { isCopyForPods, isLasting } from "../../../policy/mod.ts";
import { LABEL, REASON } from "../../../protocol/mod.ts";
import type { LinkContext, Outcome, Reader } from "../../contract.ts";
import { untilWatched } from "../../until-watched.ts";
import { nameInUse } from "../refusals.ts";
import type { KindSync, SyncedObject } from "../sync.ts";
import { wantedCopy, withMarks } from "../wanted-copy.ts";
import { writeCopy } from "../write-copy.ts";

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
  /** It is a verdict only if nothing else has gone wrong. */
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
    await writeCopy(sync, { current, wanted: copy && withMarks(copy, { [LABEL.copy]: "true" }), source }, context);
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
