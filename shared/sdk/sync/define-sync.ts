import { isAmong, isCustomKind, type Kind, type KubeObject } from "../../k8s/mod.ts";
import { CONFIG_KINDS, type Link, shortened, whyNotSynced } from "../../policy/mod.ts";
import { SIDES } from "../../protocol/mod.ts";
import type { SyncFunction } from "../contract.ts";
import { copyDefinition } from "./copy-definition.ts";
import { copyNamedByPods } from "./copy-named-by-pods.ts";
import { copyReturned } from "./copy-returned.ts";
import { copySets } from "./copy-sets.ts";
import { copyToHost } from "./copy-to-host.ts";
import { copyToTenant } from "./copy-to-tenant.ts";
import { keepGrants } from "./keep-grants.ts";
import { reflectEvents } from "./reflect-events.ts";
import { reflectStatus } from "./reflect-status.ts";
import type { KindSync, Sync, SyncedObject } from "./sync.ts";

/**
 * Declares a kind that is kept on the other side. The result is an ordinary function, with a part for each further job:
 * `events`, `status`, `definition`, and `grant-<kind>` and `return-<kind>` for each kind that it returns.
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

/** A module may be plain JavaScript. */
function problemWith(sync: Sync): string | undefined {
  const { from, select = "namespaces", holdsPods, status, returns } = sync;
  const kinds = [sync.kind].flat();
  const isKindAtAll = (kind: Kind | undefined): boolean =>
    typeof kind?.apiVersion === "string" && typeof kind.kind === "string";
  if (kinds.length === 0 || !kinds.every(isKindAtAll))
    return 'kind must be like { apiVersion: "example.test/v1", kind: "Widget" }';
  if (!SIDES.includes(from)) return `from must be "tenant" or "host", not ${JSON.stringify(from)}`;
  const notCallable = CALLBACKS.find((name) => sync[name] !== undefined && typeof sync[name] !== "function");
  if (notCallable) return `${notCallable} must be a function`;
  if (from === "host" && (status || returns))
    return 'status and returns need from: "tenant": a host\'s objects are read-only';
  if (returns?.some(({ kind, namesIn }) => !isKindAtAll(kind) || !namesIn))
    return "each of returns needs a kind and namesIn";
  if (kinds.length > 1 && select !== "namedByPods") return 'several kinds need select: "namedByPods"';
  if (select === "namespaces") {
    return holdsPods ? 'holdsPods needs select: "namespacesWithPods"' : whyNotSynced(kinds[0] as Kind);
  }
  if (select !== "namespacesWithPods" && select !== "namedByPods") {
    return `select must be "namespaces", "namespacesWithPods" or "namedByPods", not ${JSON.stringify(select)}`;
  }
  if (from === "host" || status || returns || sync.where) {
    return `select: "${select}" needs from: "tenant", and takes no status, returns or where`;
  }
  const arePodsOwn = kinds.every((kind) => isAmong(Object.values(CONFIG_KINDS), kind));
  return select === "namedByPods" && !arePodsOwn ? 'select: "namedByPods" is for ConfigMaps and Secrets' : undefined;
}

const CALLBACKS = ["where", "runsFor", "translate", "mustRecreate", "changes", "ifRefused", "status"] as const;
