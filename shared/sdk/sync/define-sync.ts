import { isCustomKind, type Kind, type KubeObject } from "../../k8s/mod.ts";
import { type Link, shortened } from "../../policy/mod.ts";
import type { SyncFunction } from "../contract.ts";
import { problemWith } from "./check-sync.ts";
import { copyDefinition } from "./copy-definition.ts";
import { copyToHost } from "./copy-to-host.ts";
import { copyToTenant } from "./copy-to-tenant.ts";
import { copyNamedByPods } from "./for-pods/copy-named-by-pods.ts";
import { copySets } from "./for-pods/copy-sets.ts";
import { guardCopies } from "./guard-copies.ts";
import { reflectEvents } from "./reflect-events.ts";
import { reflectStatus } from "./reflect-status.ts";
import { copyReturned } from "./returns/copy-returned.ts";
import { keepGrants } from "./returns/keep-grants.ts";
import type { KindSync, Sync, SyncedObject } from "./sync.ts";

/**
 * Declares a kind that is kept on the other side. The result is an ordinary function, with a part for each further job:
 * `events`, `status`, `definition`, `guard`, and `grant-<kind>` and `return-<kind>` for each kind that it returns.
 *
 * @example
 * export default defineSync({
 *   kind: { apiVersion: "example.test/v1", kind: "Widget" },
 *   from: "tenant",
 *   translate: ({ spec }, { link }) => ({ spec: { ...spec, owner: link.tenant } }),
 *   status: (copy) => copy.status,
 * });
 */
export function defineSync<T extends KubeObject = SyncedObject>(declaration: Sync<T>): SyncFunction {
  const problem = problemWith(declaration as Sync);
  if (problem) throw new Error(`defineSync: ${problem}`);
  const kinds = [declaration.kind].flat().map(({ apiVersion, kind }) => ({ apiVersion, kind }));
  const sync = { ...declaration, kind: kinds[0] } as KindSync;
  const { kind, from, select = "namespaces", holdsPods = false, returns = [], runsFor } = sync;

  const parts: Record<string, SyncFunction<Link>> = {};
  if (isCustomKind(kind)) parts.definition = copyDefinition(sync);
  if (select === "namespaces" && from === "tenant") parts.events = reflectEvents(sync);
  if (sync.status) parts.status = reflectStatus(sync);
  if (sync.guard) parts.guard = guardCopies(sync, sync.guard);
  for (const returned of returns) {
    // With a listed sync's name, a part's must still be a DNS label.
    const name = shortened(returned.kind.kind.toLowerCase(), 15);
    parts[`grant-${name}`] = keepGrants(sync, returned);
    parts[`return-${name}`] = copyReturned(sync, returned);
  }
  const forItsLinks = (part: SyncFunction<Link>): SyncFunction => ({
    ...part,
    perLink: true,
    runsFor: (link) => (runsFor?.(link) ?? true) && (part.runsFor?.(link) ?? true),
  });
  return {
    ...forItsLinks(mainFunctionOf(sync, kinds)),
    parts: Object.fromEntries(Object.entries(parts).map(([name, part]) => [name, forItsLinks(part)])),
    sync: { kind, from, select, holdsPods, returns: returns.map((returned) => returned.kind) },
  };
}

function mainFunctionOf(sync: KindSync, kinds: Kind[]): SyncFunction<Link> {
  if (sync.select === "namedByPods") return copyNamedByPods(sync, kinds);
  if (sync.select === "namespacesWithPods") return copySets(sync);
  return sync.from === "tenant" ? copyToHost(sync) : copyToTenant(sync);
}
