import {
  EVENT,
  isAmong,
  isKind,
  type Kind,
  type KubeObject,
  NAMESPACE,
  type Namespace,
  NODE,
  type Node,
  POD,
  type Pod,
  sameJson,
  sameKind,
} from "../k8s/mod.ts";
import type { Forwarding } from "../policy/indexes/index.ts";
import {
  coversNamespace,
  hasRun,
  inNamespace,
  isMirror,
  isMirrorOf,
  isOptIn,
  isSystemNamespace,
  type LinkConfig,
  type Owner,
  ownerOf,
  selectsNode,
  tenantOfClusterScoped,
  whyNotForwarded,
} from "../policy/mod.ts";
import { ANNOTATION, clusterLane, LABEL, type Lane, linkLane, type Side } from "../protocol/mod.ts";
import type { Trigger } from "../sdk/mod.ts";
import { CORE_KINDS, hasSide, type LinkLane, type RoutingTable } from "./table.ts";
import { asAskedFor, isLocal, passes, type RoutedTrigger } from "./triggers.ts";
import { isNarrow } from "./watches.ts";

/** One lane that an object goes to, and the object as that lane has it. */
export interface Route {
  lane: Lane;
  object: KubeObject;
  /** Set on a link's copy of an object that belongs to the whole cluster. */
  shared?: true;
}

/**
 * How a lane is told that an object which still exists no longer belongs in it.
 * - `tombstone`: as a deletion, because a trigger's `where` has let it go.
 * - `newEpoch`: every key is woken, because the link will not hear of the end of this pod or namespace.
 */
export type Departure = "tombstone" | "newEpoch" | "silent";

/** What an object's routes depend on, besides the object and the table. */
export interface RouteInputs {
  namespace?: string;
  nodeName?: string;
}

/** Hears that a trigger's `where` has thrown. The object then counts as not passing. */
export type RouteErrorListener = (error: unknown, object: KubeObject) => void;

/** Says where each of a cluster's objects goes. It must be shown the cluster's nodes and namespaces. */
export class Router {
  table: RoutingTable;
  readonly #onError: RouteErrorListener;
  readonly #mirrors = new Map<string, Node>();
  /** The mirrors that are deleted. One is remade at once unless its host node is gone, so its pods keep their route. */
  readonly #deletedMirrors = new Set<string>();
  readonly #namespaces = new Map<string, Namespace>();

  constructor(table: RoutingTable, onError: RouteErrorListener = () => {}) {
    this.table = table;
    this.#onError = onError;
  }

  /** Takes in a change or a deletion. Returns a test for the objects whose routes may have changed with it, if any. */
  observe(kind: Kind, name: string, object: KubeObject | undefined): ((inputs: RouteInputs) => boolean) | undefined {
    if (sameKind(kind, NODE) && this.#observeNode(name, object)) return ({ nodeName }) => nodeName === name;
    if (sameKind(kind, NAMESPACE) && this.#observeNamespace(name, object)) return ({ namespace }) => namespace === name;
    return undefined;
  }

  /** Forgets the deleted mirrors on which none of these objects is. */
  prune(objects: () => RouteInputs[]): void {
    if (this.#deletedMirrors.size === 0) return;
    const inUse = new Set(objects().map(({ nodeName }) => nodeName));
    for (const name of this.#deletedMirrors) {
      if (inUse.has(name)) continue;
      this.#deletedMirrors.delete(name);
      this.#mirrors.delete(name);
    }
  }

  routesOf(object: KubeObject): Route[] {
    const routes = hasSide(this.table, "tenant") ? this.#asTenant(object) : [];
    if (!hasSide(this.table, "host")) return routes;
    const isNew = ({ lane }: Route): boolean => !routes.some((route) => route.lane.id === lane.id);
    return [...routes, ...this.#asHost(object).filter(isNew)];
  }

  departureFrom(laneId: string, kind: Kind): Departure {
    const linkLane = this.table.linkLanes.find(({ lane }) => lane.id === laneId);
    if (!linkLane) return "silent";
    if (isAmong(CORE_KINDS, kind)) return sameKind(kind, NODE) ? "silent" : "newEpoch";
    const triggers = triggersOn(linkLane, kind);
    return triggers.length > 0 && triggers.every(({ where }) => where) ? "tombstone" : "silent";
  }

  /** What becomes of a tenant pod that is on a link's mirror. It is undecided while its namespace is not known. */
  forwardingOf(pod: Pod): Forwarding | undefined {
    const mirror = this.#mirrors.get(pod.spec.nodeName ?? "");
    const link = mirror && this.#linkOfMirror(mirror);
    if (!mirror || !link) return undefined;
    const namespace = this.#namespaces.get(pod.metadata.namespace ?? "");
    if (link.pods.namespaces && !namespace && !hasRun(pod)) return undefined;
    return {
      link,
      mirror,
      whyNot: whyNotForwarded(pod, { mirror, namespaceLabels: namespace?.metadata.labels }, link),
    };
  }

  /** The IDs of the clusters that the link's mirrors or host namespaces were made for. */
  peerIds({ link, side }: LinkLane): string[] {
    const isTenants = ({ metadata }: Namespace): boolean =>
      metadata.labels?.[LABEL.tenant] === link.tenant && !metadata.deletionTimestamp;
    const made =
      side === "tenant"
        ? [...this.#mirrors.values()].filter((mirror) => isMirrorOf(link, mirror))
        : [...this.#namespaces.values()].filter(isTenants);
    const ids = made.flatMap(({ metadata }) => metadata.annotations?.[ANNOTATION.peerId]?.slice(0, 64) ?? []);
    // Two that differ say all there is to say, and a heartbeat must stay small.
    return [...new Set(ids)].slice(0, 2);
  }

  #asTenant(object: KubeObject): Route[] {
    if (isKind(POD, object)) {
      const forwarding = this.forwardingOf(object);
      return [this.#toLinkOrCluster(forwarding?.whyNot ? undefined : forwarding?.link, object)];
    }
    if (sameKind(NODE, object)) return [this.#toLinkOrCluster(this.#linkOfMirror(object), object)];

    // A host hears nothing from outside its link's `pods.namespaces`.
    const lanes = this.#lanes("tenant");
    if (isKind(NAMESPACE, object)) {
      const covering = lanes.filter(({ link }) => coversNamespace(link, object));
      return [this.#toCluster(object), ...covering.map(({ lane }): Route => ({ lane, object, shared: true }))];
    }
    const { namespace } = object.metadata;
    const covers = ({ link }: LinkLane): boolean =>
      !namespace || coversNamespace(link, this.#namespaces.get(namespace));
    return this.#spread(object, lanes, lanes.filter(covers), () => true);
  }

  #asHost(object: KubeObject): Route[] {
    const within = sameKind(NAMESPACE, object) ? object : this.#namespaces.get(object.metadata.namespace ?? "");
    if (within && isSystemNamespace(within)) return this.#asSystem(object);
    const owner = this.#ownerOf(object);
    if (owner) return this.#toTenant(owner.tenant, inNamespace(object, owner.namespace));
    const madeFor = tenantOfClusterScoped(object);
    if (madeFor) return this.#toTenant(madeFor, object);
    // Until its namespace is known, an object may be any tenant's.
    const { namespace } = object.metadata;
    if (sameKind(POD, object) || (namespace && !this.#namespaces.has(namespace))) return [];

    const lanes = this.#lanes("host");
    if (!isKind(NODE, object))
      return this.#spread(object, lanes, lanes, ({ linkOnly, system }) => !linkOnly && !system);
    if (isMirror(object)) return [];
    const isAsked = (each: LinkLane): boolean =>
      triggersOn(each, object).some(({ linkOnly, runsOn }) => !linkOnly && runsOn === "tenant");
    const lending = lanes.filter((each) => isAsked(each) && selectsNode(each.link, object));
    return [this.#toCluster(object), ...lending.map(({ lane }): Route => ({ lane, object, shared: true }))];
  }

  /** No tenant is told what a system namespace holds. */
  #asSystem(object: KubeObject): Route[] {
    const asks = ({ triggers }: LinkLane): boolean => triggers.some((each) => each.system && sameKind(each, object));
    return this.#lanes("host").some(asks) ? [this.#toCluster(object)] : [];
  }

  #toCluster(object: KubeObject): Route {
    return { lane: clusterLane(this.table.cluster), object };
  }

  #toLinkOrCluster(link: LinkConfig | undefined, object: KubeObject): Route {
    return link ? { lane: linkLane(link, "tenant"), object } : this.#toCluster(object);
  }

  #toTenant(tenant: string, object: KubeObject): Route[] {
    const found = this.#lanes("host").find(({ link }) => link.tenant === tenant);
    if (!found) return [];
    if (isAmong(CORE_KINDS, object)) return [{ lane: found.lane, object }];
    // A link gets what its own triggers would have watched, however wide another link's have made the watch.
    const isOtherEvent = isKind(EVENT, object) && object.involvedObject?.kind !== POD.kind;
    return this.#toLink(found, object, (trigger) => !(isOtherEvent && isNarrow(trigger)));
  }

  /** For an object of the whole cluster: its own lane if a function runs for all of it, and each link that asks. */
  #spread(
    object: KubeObject,
    all: LinkLane[],
    allowed: LinkLane[],
    applies: (trigger: RoutedTrigger) => boolean,
  ): Route[] {
    const staysAtHome = (trigger: RoutedTrigger): boolean =>
      sameKind(trigger, object) && applies(trigger) && (!trigger.perLink || isLocal(trigger, trigger.runsOn));
    const isForCluster = all.some(({ triggers }) => triggers.some(staysAtHome));
    const copies = allowed
      .flatMap((each) => this.#toLink(each, object, (trigger) => applies(trigger) && trigger.perLink))
      .map((route): Route => ({ ...route, shared: true }));
    return isForCluster ? [this.#toCluster(object), ...copies] : copies;
  }

  #toLink(linkLane: LinkLane, object: KubeObject, applies: (trigger: RoutedTrigger) => boolean): Route[] {
    const triggers = triggersOn(linkLane, object).filter(applies);
    const passed = triggers.filter((trigger) => this.#passes(trigger, object, linkLane.link));
    return passed.length > 0 ? [{ lane: linkLane.lane, object: asAskedFor(object, passed, triggers) }] : [];
  }

  #passes(trigger: Trigger, object: KubeObject, link: LinkConfig): boolean {
    try {
      return passes(trigger, object, link);
    } catch (error) {
      this.#onError(error, object);
      return false;
    }
  }

  /** What the host's controllers make in a tenant's host namespace is the tenant's too, but a pod never is. */
  #ownerOf(object: KubeObject): Owner | undefined {
    const labelled = ownerOf(object);
    if (labelled || sameKind(POD, object)) return labelled;
    const namespace = this.#namespaces.get(object.metadata.namespace ?? "");
    return namespace && ownerOf(namespace);
  }

  #linkOfMirror(node: Node): LinkConfig | undefined {
    return this.table.linkLanes.find(({ side, link }) => side === "tenant" && isMirrorOf(link, node))?.link;
  }

  #lanes(side: Side): LinkLane[] {
    return this.table.linkLanes.filter((each) => each.side === side);
  }

  /** Says whether the node's pods must be routed again. */
  #observeNode(name: string, node: Node | undefined): boolean {
    const before = this.#mirrors.get(name);
    this.#deletedMirrors.delete(name);
    if (node && isMirror(node)) {
      this.#mirrors.set(name, { ...node, status: undefined });
    } else if (!node && before) {
      this.#mirrors.set(name, { ...before, metadata: { ...before.metadata, annotations: undefined } });
      this.#deletedMirrors.add(name);
    } else {
      this.#mirrors.delete(name);
    }
    return routingFieldsOf(before) !== routingFieldsOf(this.#mirrors.get(name));
  }

  /** Says whether the namespace's objects must be routed again. */
  #observeNamespace(name: string, namespace: Namespace | undefined): boolean {
    const before = this.#namespaces.get(name);
    if (!namespace) {
      this.#namespaces.delete(name);
      return false;
    }
    this.#namespaces.set(name, namespace);
    return !before || !sameJson(before.metadata.labels, namespace.metadata.labels);
  }
}

export function routeInputsOf(object: KubeObject): RouteInputs {
  return { namespace: object.metadata.namespace, nodeName: isKind(POD, object) ? object.spec?.nodeName : undefined };
}

/** The triggers for which the link's own lane has a kind. */
function triggersOn({ triggers }: LinkLane, kind: Kind): RoutedTrigger[] {
  return triggers.filter((trigger) => sameKind(trigger, kind) && !isLocal(trigger, trigger.runsOn));
}

/** The fields of a mirror that decide which link its pods belong to, and what is published of their needs. */
function routingFieldsOf(mirror: Node | undefined): string {
  if (!mirror) return "";
  const { labels, annotations } = mirror.metadata;
  const { taints = [], unschedulable = false } = mirror.spec ?? {};
  return `${labels?.[LABEL.host]} ${annotations?.[ANNOTATION.node]} ${taints.some(isOptIn)} ${unschedulable}`;
}
