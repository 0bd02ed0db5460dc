// An HTTPRoute or GRPCRoute whose parent the host offers → its checked copy on the host. Its status comes back.
import {
  BACKEND_USES,
  defineSync,
  type Kind,
  type Link,
  REFUSED_BACKENDS,
  type SyncFunction,
  type Trigger,
} from "podferry";
import { GRPC_ROUTE, HTTP_ROUTE } from "podferry/k8s";
import { mayExpose } from "podferry/policy";
import grants from "./grants.ts";
import { hostRoute } from "./host-route.ts";
import { isGateway, type Route } from "./route.ts";
import { ownEntriesOf, ownStatus, withOwnStatus } from "./status.ts";
import { whyRefused } from "./why-refused.ts";

/** A route in any namespace may have the Service as a backend. */
const REFUSED_BACKENDS_ANYWHERE: Trigger<Link> = {
  ...REFUSED_BACKENDS,
  keys: (event, link) => REFUSED_BACKENDS.keys?.(event, link).map(() => "") ?? [],
};

function routeSync(kind: Kind<Route>): SyncFunction {
  return defineSync<Route>({
    kind,
    from: "tenant",
    runsFor: (link) => mayExpose(link, "gateways"),
    // The tenant's config need not list the host's Gateways. A route that has left them must still lose its entries.
    where: (route, link) => Boolean(route.spec?.parentRefs?.some(isGateway)) || ownEntriesOf(route, link).length > 0,
    translate: (source, { link }) => hostRoute(source, link),
    guard: { on: [REFUSED_BACKENDS_ANYWHERE], uses: BACKEND_USES, whyRefused },
    status: (copy, source, { link }) => ownStatus(copy, source, link),
    statusWithoutCopy: () => ({ parents: [] }),
    mergeStatus: (own, source, { link }) => withOwnStatus(own as Required<NonNullable<Route["status"]>>, source, link),
  });
}

const http = routeSync(HTTP_ROUTE);

export default { ...http, parts: { ...http.parts, grpc: routeSync(GRPC_ROUTE), grants } } satisfies SyncFunction;
