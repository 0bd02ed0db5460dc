import { type Consumer, consumerName } from "../bus/mod.ts";
import { isAmong, type Kind, NODE, POD, sameKind } from "../k8s/mod.ts";
import type { LinkConfig } from "../policy/mod.ts";
import {
  clusterLane,
  isVirtual,
  type Lane,
  linkLane,
  NODE_USAGE,
  otherSide,
  type Side,
  TENANT_ONLY_KINDS,
} from "../protocol/mod.ts";
import { type NamedFunction, runsPerLink, sideOf } from "./named-function.ts";
import { CORE_KINDS } from "./watches.ts";

/** One place at which a function works: on one side of a link, or for a cluster as a whole. */
export interface Instance {
  fn: NamedFunction;
  side: Side;
  cluster: string;
  link?: LinkConfig;
  /** Every link in which the cluster is on this side. */
  clusterLinks: LinkConfig[];
}

/**
 * A function that runs per link has an instance at each, and any other has one at each cluster. On a host, that one
 * sees the host's own objects, and an instance at each link sees that tenant's, under the tenant's names.
 */
export function instancesOf(fn: NamedFunction, links: LinkConfig[]): Instance[] {
  const [side, perLink] = [sideOf(fn.definition), runsPerLink(fn.definition)];
  return [...new Set(links.map((link) => link[side]))].flatMap((cluster) => {
    const clusterLinks = links.filter((link) => link[side] === cluster);
    const atCluster: Instance = { fn, side, cluster, clusterLinks };
    const atLinks = clusterLinks.map((link): Instance => ({ ...atCluster, link }));
    return perLink ? atLinks : side === "tenant" ? [atCluster] : [atCluster, ...atLinks];
  });
}

/** The lanes whose events of a kind wake an instance. */
export function lanesThatWake(
  { fn, side: own, cluster, link, clusterLinks }: Instance,
  side: Side,
  kind: Kind,
): Lane[] {
  if (link) {
    if (own === "tenant" && side === "tenant" && isAmong(TENANT_ONLY_KINDS, kind)) return [clusterLane(cluster)];
    const aboutOwnNodes = own === "host" && side === "host" && isAmong([NODE, NODE_USAGE], kind);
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
  if (isVirtual(kind) || instance.fn.definition.on.some((each) => each.side === side && sameKind(each, kind)))
    return true;
  const hostNodeFromAfar = side === "host" && instance.side === "tenant" && sameKind(kind, NODE);
  return isAmong(CORE_KINDS, kind) && !hostNodeFromAfar;
}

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
  const askedByLinks = functions.some(
    ({ definition }) =>
      runsPerLink(definition) && definition.on.some((each) => each.side === instance.side && sameKind(each, kind)),
  );
  return [
    clusterLane(instance.cluster),
    ...(askedByLinks ? instance.clusterLinks : []).map((link) => linkLane(link, instance.side)),
  ];
}
