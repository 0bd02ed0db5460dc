import { isDnsSubdomain } from "../../../k8s/mod.ts";
import { type CopyReceipt, MOST_LISTED_CHANGES, type ObjectSet, type SetProgress } from "../../../protocol/mod.ts";

export function versionOf(set: ObjectSet | undefined): string | undefined {
  return set?.version ?? set?.idle?.version;
}

/**
 * The names that are left to look at, or nothing where that takes the whole namespace. A key that is woken with
 * nothing left to do has been woken to make sure, so that takes the whole namespace too.
 */
export function namesToLookAt(set: ObjectSet, done: SetProgress | undefined, basis: string): string[] | undefined {
  if (done?.basis !== basis) return undefined;
  if (done.version === versionOf(set)) return done.pending.length > 0 ? done.pending : undefined;
  const changes = set.changes?.slice(-MOST_LISTED_CHANGES) ?? [];
  const first = changes.findIndex(({ after }) => after === done.version);
  const changed = changes.slice(first).map(({ name }) => name);
  // The names are a tenant's text, and each becomes part of a path.
  return first >= 0 && changed.every(isDnsSubdomain) ? [...new Set([...done.pending, ...changed])] : undefined;
}

/** Whether the namespace's key has yet to look at this name, for a change that its receipt does not cover. */
export function isDueWithSet(name: string, set: ObjectSet, receipt: CopyReceipt | undefined, basis: string): boolean {
  if (!receipt || receipt.version === versionOf(set)) return false;
  return namesToLookAt(set, receipt.progress, basis)?.includes(name) ?? true;
}

export function progressAfter(set: ObjectSet, basis: string, pending: string[]): SetProgress | undefined {
  return pending.length <= MOST_LISTED_CHANGES ? { version: versionOf(set), basis, pending } : undefined;
}
