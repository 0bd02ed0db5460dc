import type { Config } from "../../../shared/config/mod.ts";
import { groupOf, type Kind, keyOf } from "../../../shared/k8s/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import { type NamedFunction, runsFor } from "../../../shared/routing/mod.ts";
import { loadFunctions } from "../../hosting/load-functions.ts";
import type { SyncedCopy } from "../inspect/mod.ts";
import type { StayingCopies } from "./status.ts";
import type { Survey } from "./survey-cluster.ts";

/** The copies of these links that no sync keeps up to date any more, because their kind or their namespace has left. */
export async function stayingCopiesOf(
  config: Config,
  links: LinkConfig[],
  surveys: Survey[],
): Promise<StayingCopies[]> {
  if (surveys.every(({ copies }) => copies.length === 0)) return [];
  // A module that does not load here may be a sync of any kind. `check` says what is wrong with it.
  const functions = await loadFunctions(config).catch(() => undefined);
  const whyItStays = (copy: SyncedCopy, link: LinkConfig): StayingCopies["left"] | undefined => {
    if (functions && !functions.some((fn) => carries(fn, link, copy))) return "kind";
    const { namespace = "" } = copy.source;
    return surveys.some(({ outside }) => outside.get(link.name)?.has(namespace)) ? "namespace" : undefined;
  };

  const groups = new Map<string, StayingCopies>();
  for (const { cluster, copies } of surveys) {
    for (const copy of copies) {
      const link = links.find(({ name }) => name === copy.link);
      const left = link && whyItStays(copy, link);
      if (!left) continue;
      const { apiVersion, kind } = copy.object;
      const key = [copy.link, cluster, apiVersion, kind, left].join(" ");
      const group = groups.get(key) ?? { link: copy.link, cluster, apiVersion, kind, left, objects: [] };
      group.objects.push(keyOf(copy.source));
      groups.set(key, group);
    }
  }
  return [...groups.values()];
}

function carries(fn: NamedFunction, link: LinkConfig, { object, from }: SyncedCopy): boolean {
  const { sync, parts } = fn.definition;
  if (!sync || !fn.syncName || !runsFor(fn, link)) return false;
  // A cluster shows the copy in its preferred version, which need not be the sync's.
  const isItsKind = (kind: Kind): boolean => kind.kind === object.kind && groupOf(kind) === groupOf(object);
  if (sync.from === from && isItsKind(sync.kind)) return true;
  const returning = parts?.[`return-${object.kind.toLowerCase()}`];
  return from === "host" && sync.returns.some(isItsKind) && returning?.runsFor?.(link) === true;
}
