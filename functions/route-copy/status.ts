// A route's status has an entry for each parent and controller. To the tenant, each link is one controller.
import type { LinkConfig } from "podferry";
import { sameJson } from "podferry/k8s";
import { hostNamespace, OUR_PREFIX } from "podferry/policy";
import { backendsOf, gatewayOf, isOffered, type ParentRef, type ParentStatus, type Route } from "./route.ts";

type Status = { parents: ParentStatus[] };

export function ownEntriesOf({ status }: Route, link: LinkConfig): ParentStatus[] {
  return (status?.parents ?? []).filter(({ controllerName }) => controllerName === controllerOf(link));
}

/** What the host's controllers say of the copy, under the parents as the source names them. */
export function ownStatus(copy: Route, source: Route, link: LinkConfig): Status {
  const idOf = (parent: ParentRef, route: Route): string =>
    [gatewayOf(parent, route), parent.sectionName, parent.port].join(" ");
  const parents = (source.spec?.parentRefs ?? []).flatMap((parentRef): ParentStatus[] => {
    const isItsEntry = (entry: ParentStatus): boolean => idOf(entry.parentRef, copy) === idOf(parentRef, source);
    const entry = isOffered(parentRef, source, link) && copy.status?.parents?.find(isItsEntry);
    if (!entry) return [];
    const conditions = entry.conditions?.map((each) => ({
      ...each,
      message: inTenantNames(each.message, source, link),
    }));
    return [{ parentRef, controllerName: controllerOf(link), conditions }];
  });
  return { parents };
}

/** Others' entries stay as they are. So does the order, unless the link's own have changed. */
export function withOwnStatus({ parents }: Status, source: Route, link: LinkConfig): Status | undefined {
  const before = ownEntriesOf(source, link);
  if (sameJson(before, parents)) return undefined;
  const others = (source.status?.parents ?? []).filter((entry) => !before.includes(entry));
  return { parents: [...others, ...parents] };
}

function controllerOf({ host }: LinkConfig): string {
  return OUR_PREFIX + host;
}

function inTenantNames(message: string | undefined, source: Route, { tenant }: LinkConfig): string {
  const namespaces = [source.metadata, ...backendsOf(source)].flatMap(({ namespace }) => namespace ?? []);
  let text = message ?? "";
  for (const namespace of new Set(namespaces)) text = text.replaceAll(hostNamespace(tenant, namespace), namespace);
  return text;
}
