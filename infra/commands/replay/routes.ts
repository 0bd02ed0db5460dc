import {
  type AnyObject,
  isKind,
  type KubeObject,
  keyOf,
  labelsFor,
  NAMESPACE,
  NODE,
  POD,
  sameKind,
} from "../../../shared/k8s/mod.ts";
import { homeOf, hostNamespace, inNamespace, type LinkConfig } from "../../../shared/policy/mod.ts";
import { type CloudEvent, clusterLane, clusterOf, type Lane, type Published } from "../../../shared/protocol/mod.ts";
import {
  FUNCTION_DEFAULTS,
  type Instance,
  instancesOf,
  instancesWokenBy,
  type NamedFunction,
  type Route,
  Router,
  routingTable,
  withParts,
} from "../../../shared/routing/mod.ts";
import { BUILT_INS } from "../../hosting/built-ins.ts";
import type { LoadedFunction } from "../../hosting/load-functions.ts";
import { isClusterWide } from "../history/mod.ts";

/** Where events would have gone had the function been running, whether it was or not. It asks the bridges' own router. */
export class Routes {
  readonly fn: LoadedFunction;
  readonly links: LinkConfig[];
  readonly instances: Instance[];
  /** By cluster. */
  readonly #routers = new Map<string, Router>();
  /** As `<cluster>/<name>`, the namespaces whose labels an event has shown. */
  readonly #shownNamespaces = new Set<string>();

  /** With `clusters`, the function works only at their sites. */
  constructor(fn: LoadedFunction, links: LinkConfig[], clusters?: string[]) {
    this.fn = fn;
    this.links = links;
    this.instances = instancesOf(fn, links).filter(({ cluster }) => clusters?.includes(cluster) ?? true);
  }

  /** An event of one link stays in its lane. The history has one of a whole cluster once, and it is routed anew here. */
  ofEvent(event: CloudEvent): Published[] {
    const cluster = clusterOf(event);
    const router = this.#routerOf(cluster);
    const { data } = event;
    if (!isClusterWide(event)) {
      const lane = router.table.linkLanes.find(({ link }) => link.name === event.link)?.lane;
      if (lane) router.observe(data, data.metadata.name, underRealName(lane, data));
      return lane ? [{ lane, event }] : [];
    }
    if (isKind(NAMESPACE, data)) this.#shownNamespaces.add(`${cluster}/${data.metadata.name}`);
    else this.#assumeNamespaceOf(event);
    router.observe(data, data.metadata.name, data);
    const { link: _link, shared: _shared, ...original } = event;
    // A pod or a mirror that the cluster's own lane had was in no link's.
    const routes = sameKind(POD, data) ? [] : router.routesOf(data);
    const toLinks = routes.filter(({ lane, shared }) => lane.link && (shared || !sameKind(NODE, data)));
    return [{ lane: clusterLane(cluster), event: original }, ...toLinks.map((route) => publishedBy(route, original))];
  }

  /** The routes of an object that the function has written to a cluster. */
  ofObject(cluster: string, object: KubeObject): Route[] {
    const router = this.#routerOf(cluster);
    router.observe(object, object.metadata.name, object);
    return router.routesOf(object);
  }

  instancesWokenBy({ lane, event }: Published): Instance[] {
    return instancesWokenBy(this.instances, lane, event.data);
  }

  /** Until an event shows a namespace, it is taken to have the labels that the link which got this event asks for. */
  #assumeNamespaceOf(event: CloudEvent): void {
    const cluster = clusterOf(event);
    const name = event.data.metadata.namespace;
    if (!name || this.#shownNamespaces.has(`${cluster}/${name}`)) return;
    const selector = this.links.find((link) => link.name === event.link && link.tenant === cluster)?.pods.namespaces;
    this.#routerOf(cluster).observe(NAMESPACE, name, { ...NAMESPACE, metadata: { name, labels: labelsFor(selector) } });
  }

  #routerOf(cluster: string): Router {
    const router = this.#routers.get(cluster) ?? new Router(routingTable(cluster, this.links, withBuiltIns(this.fn)));
    this.#routers.set(cluster, router);
    return router;
  }
}

/** A function may read from state what the triggers of its link's other functions put there. */
function withBuiltIns(fn: NamedFunction): NamedFunction[] {
  const builtIns = Object.entries(BUILT_INS).flatMap(([name, definition]) =>
    withParts({ name, version: "", definition, ...FUNCTION_DEFAULTS }),
  );
  return [fn, ...builtIns.filter(({ name }) => name !== fn.name)];
}

/** An object of a lane as its cluster has it. A host's lane has the tenant's names for namespaces. */
export function underRealName({ side, link = "" }: Lane, object: KubeObject): KubeObject {
  const home = side === "host" && homeOf(object, object.metadata);
  return home ? inNamespace(object, hostNamespace(link.slice(0, link.indexOf(":")), home)) : object;
}

function publishedBy({ lane, object, shared }: Route, event: CloudEvent): Published {
  const subject = keyOf(object.metadata);
  return { lane, event: { ...event, subject, data: object as AnyObject, link: lane.link, ...(shared && { shared }) } };
}
