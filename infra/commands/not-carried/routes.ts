import { GRPC_ROUTE, HTTP_ROUTE, isMapping, keyOf } from "../../../shared/k8s/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import type { Cause, Gap } from "./gap.ts";
import type { Route } from "./kinds.ts";
import type { Subject } from "./subject.ts";

/** The Gateway routes that lead to forwarded pods, and that none of the tenant's links takes. */
export async function routeGaps({ link, siblings, workloads, list }: Subject): Promise<Gap[]> {
  if (workloads.serving.size === 0) return [];
  const lent = new Set([link, ...siblings].flatMap(({ expose }) => expose?.gateways ?? []));
  const routes = await Promise.all([list<Route>(HTTP_ROUTE), list<Route>(GRPC_ROUTE)]);
  return routes
    .flatMap((ofKind) => ofKind ?? [])
    .filter((route) => backendsOf(route).some((key) => workloads.serving.has(key)))
    .filter((route) => !parentsOf(route).some((key) => lent.has(key)))
    .map(({ kind, metadata }) => ({ kind, object: metadata, ...causeOf(link) }));
}

function causeOf({ host, expose }: LinkConfig): Cause {
  const key = "expose.gateways";
  if (!expose?.gateways?.length) {
    const fix =
      "set expose.gateways and expose.hostnames in the config of both sites, and name such a Gateway as a parent";
    return { key, why: `the link has no Gateway of ${host}'s`, fix };
  }
  const fix = `name one of these in parentRefs: ${expose.gateways.join(", ")}`;
  return { key, why: "no parent is in expose.gateways", fix };
}

function backendsOf({ metadata, spec }: Route): string[] {
  return objectsIn(spec?.rules)
    .flatMap(({ backendRefs }) => objectsIn(backendRefs))
    .filter(({ kind = "Service" }) => kind === "Service")
    .map(({ namespace = metadata.namespace, name }) => keyOf({ namespace, name }));
}

function parentsOf({ metadata, spec }: Route): string[] {
  return objectsIn(spec?.parentRefs)
    .filter(({ kind = "Gateway" }) => kind === "Gateway")
    .map(({ namespace = metadata.namespace, name }) => keyOf({ namespace, name }));
}

/** A tenant's own definition of a route may take anything, and one bad route must not end the count of all else. */
function objectsIn<T>(list: T[] | undefined): T[] {
  return Array.isArray(list) ? list.filter(isMapping) : [];
}
