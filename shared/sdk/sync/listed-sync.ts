import { UsageError } from "../../diagnostics/mod.ts";
import { isAmong, isMapping, type Kind, ownField, sameKind } from "../../k8s/mod.ts";
import { isListedFor, type LinkConfig, type SyncEntry, shortened, syncEntryOf } from "../../policy/mod.ts";
import type { SyncFunction } from "../contract.ts";
import { defineSync } from "./define-sync.ts";
import type { Returned, SyncedObject } from "./sync.ts";

/** What is the same for all the links that list one kind in one direction. */
export type ListedKind = Omit<SyncEntry, "selector" | "returns"> & { returns: (Kind & { plural?: string })[] };

/** The kinds in the links' `sync` lists, by the names of their functions. */
export function listedKinds(links: LinkConfig[]): Map<string, ListedKind> {
  const byName = new Map<string, ListedKind>();
  for (const { apiVersion, kind, plural, from, returns = [] } of links.flatMap(({ sync }) => sync ?? [])) {
    const words = `${kind} ${apiVersion}`.toLowerCase().split(/[^a-z0-9]+/);
    const name = shortened([from === "host" ? "import" : "sync", ...words].join("-"), 40);
    const listed = byName.get(name) ?? { apiVersion, kind, from, returns: [] };
    if (!sameKind(listed, { apiVersion, kind })) {
      throw new UsageError(
        `${listed.kind} of ${listed.apiVersion} and ${kind} of ${apiVersion} would both be synced by ${name}: give one a module`,
      );
    }
    listed.plural ??= plural;
    for (const { nameAt, ...returned } of returns)
      if (!isAmong(listed.returns, returned)) listed.returns.push(returned);
    byName.set(name, listed);
  }
  return byName;
}

/** The declaration that an entry of `sync` stands for. Each link's own entry has its selector and its paths. */
export function listedSync({ apiVersion, kind: name, plural, from, returns }: ListedKind): SyncFunction {
  const kind = { apiVersion, kind: name };
  const returnedAs = ({ plural, ...returned }: ListedKind["returns"][number]): Returned => {
    const pathsIn = (link: LinkConfig): string[] =>
      (syncEntryOf(link, from, kind)?.returns ?? [])
        .filter((each) => sameKind(each, returned))
        .map(({ nameAt }) => nameAt);
    return {
      kind: returned,
      plural,
      namesIn: (object, link) => pathsIn(link).flatMap((path) => valuesAt(object, path)),
      runsFor: (link) => pathsIn(link).length > 0,
    };
  };
  return defineSync<SyncedObject>({
    kind,
    plural,
    from,
    runsFor: (link) => syncEntryOf(link, from, kind) !== undefined,
    where: (source, link) => isListedFor(link, from, source),
    ...(from === "tenant" && { status: (copy) => copy.status ?? {}, returns: returns.map(returnedAs) }),
  });
}

/** A path such as `spec.tls.secretName` goes through each item of a list on its way. */
function valuesAt(object: object, path: string): unknown[] {
  const step = (values: unknown[], field: string): unknown[] =>
    values.flatMap((value) => (isMapping(value) ? (ownField(value, field) ?? []) : []));
  return path.split(".").reduce(step, [object]);
}
