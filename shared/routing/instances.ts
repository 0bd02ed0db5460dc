import { isAmong, type Kind, NODE, POD, sameKind } from "../k8s/mod.ts";
import type { LinkConfig } from "../policy/mod.ts";
import {
  type Consumer,
  clusterLane,
  consumerName,
  isVirtual,
  type Lane,
  linkLane,
  NODE_USAGE,
  otherSide,
  PLACEHOLDER_LIST,
  type Side,
  TENANT_ONLY_KINDS,
} from "../protocol/mod.ts";
import { type NamedFunction, runsFor, runsPerLink, sideOf } from "./named-function.ts";
import { CORE_KINDS } from "./table.ts";
import { isLocal, triggersAt } from "./triggers.ts";

/** A function as it works on one side of a link, or for a cluster as a whole. */
export interface Instance {
  fn: NamedFunction;
  side: Side;
  cluster: string;
  link?: LinkConfig;
  /** Every link in which the cluster is on this side, and for which the function runs. */
  clusterLinks: LinkConfig[];
}

/**
 * A function that runs per link has an instance at each, and any other has one at each cluster. On a host, that one
 * sees the host's own objects, and an instance at each link sees that tenant's, under the tenant's names.
 */
export function instancesOf(fn: NamedFunction, links: LinkConfig[]): Instance[] {
  const side = sideOf(fn.definition);
  const ownLinks = links.filter((link) => runsFor(fn, link));
  return [...new Set(ownLinks.map((link) => link[side]))].flatMap((cluster) => {
    const clusterLinks = ownLinks.filter((link) => link[side] === cluster);
    const atCluster: Instance = { fn, side, cluster, clusterLinks };
    const atLinks = clusterLinks.map((link): Instance => ({ ...atCluster, link }));
    if (runsPerLink(fn.definition)) return atLinks;
    return side === "tenant" ? [atCluster] : [atCluster, ...atLinks];
  });
}

/** The lanes whose events of a kind wake an instance. */
function lanesThatWake({ fn, side: own, cluster, link, clusterLinks }: Instance, side: Side, kind: Kind): Lane[] {
  if (link) {
    const isAskedLocally = fn.definition.on.some(
      (each) => each.side === side && sameKind(each, kind) && isLocal(each, own),
    );
    if (isAskedLocally) return [clusterLane(cluster)];
    if (own === "tenant" && side === "tenant" && isAmong(TENANT_ONLY_KINDS, kind)) return [clusterLane(cluster)];
    const aboutOwnNodes = own === "host" && side === "host" && isAmong([NODE, NODE_USAGE, PLACEHOLDER_LIST], kind);
    if (!aboutOwnNodes) return [linkLane(link, side)];
    return runsPerLink(fn.definition) ? [clusterLane(cluster)] : [];
  }
  if (side !== own) return [];
  if (side === "tenant") return [clusterLane(cluster), ...clusterLinks.map((each) => linkLane(each, side))];
  return sameKind(kind, POD) ? [] : [clusterLane(cluster)];
}

/** The lanes in which an instance looks an object up, in order. */
export function lanesToRead(instance: Instance, side: Side, kind: Kind): Lane[] {
  if (!instance.link || side !== instance.side || !sameKind(kind, NODE)) return lanesThatWake(instance, side, kind);
  return [...(side === "tenant" ? [linkLane(instance.link, side)] : []), clusterLane(instance.cluster)];
}

/** Whether state is sure to hold the kind for this instance, so that a read need not be live. */
export function isInState(instance: Instance, side: Side, kind: Kind): boolean {
  if (lanesToRead(instance, side, kind).length === 0) return false;
  const triggers = instance.fn.definition.on.filter((each) => each.side === side && sameKind(each, kind));
  if (triggers.length > 0) return !triggers.some(({ system }) => system);
  if (isVirtual(kind)) return true;
  const hostNodeFromAfar = side === "host" && instance.side === "tenant" && sameKind(kind, NODE);
  return isAmong(CORE_KINDS, kind) && !hostNodeFromAfar;
}

/** The JetStream consumers from which an instance takes its events: one for each kind in each lane that wakes it. */
export function consumersOf(instance: Instance): Consumer[] {
  const { name, definition } = instance.fn;
  const streamType = definition.delivery === "every" ? "history" : "state";
  const consumers = definition.on.flatMap(({ side, apiVersion, kind: kindName }) => {
    const kind = { apiVersion, kind: kindName };
    return lanesThatWake(instance, side, kind).map((lane): Consumer => {
      // A cluster's own lane is read by an instance at each of its links.
      const reader = instance.link && !lane.link ? `${name}_${instance.link[otherSide(instance.side)]}` : name;
      return { name: consumerName(reader, kind), streamType, lane, kind };
    });
  });
  return [...new Map(consumers.map((each) => [`${each.lane.id} ${each.name}`, each])).values()];
}

/** The lanes to which an instance emits a kind. What is emitted for a whole cluster is copied to the links that ask. */
export function lanesToEmit(instance: Instance, kind: Kind, functions: NamedFunction[]): Lane[] {
  if (instance.link) return [linkLane(instance.link, instance.side)];
  const asks = (link: LinkConfig): boolean =>
    triggersAt(link, instance.side, functions).some((trigger) => trigger.perLink && sameKind(trigger, kind));
  const askingLinks = instance.clusterLinks.filter(asks);
  return [clusterLane(instance.cluster), ...askingLinks.map((link) => linkLane(link, instance.side))];
}

/** The instances to which a consumer would deliver an event of this kind in this lane. */
export function instancesWokenBy(instances: Instance[], lane: Lane, kind: Kind): Instance[] {
  const takesIt = (consumer: Consumer): boolean => consumer.lane.id === lane.id && sameKind(consumer.kind, kind);
  return instances.filter((instance) => consumersOf(instance).some(takesIt));
}

/** Where several links carry one of a tenant's objects, the first writes its status. Most functions ignore the order. */
export function earlierLinksOf({ fn, side, link, clusterLinks }: Instance): LinkConfig[] {
  if (!(fn.syncName || fn.definition.ordered) || side !== "tenant" || !link) return [];
  return clusterLinks.slice(0, clusterLinks.indexOf(link));
}
