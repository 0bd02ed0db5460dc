import { type Consumer, consumerName } from "../bus/mod.ts";
import { isAmong, type Kind, NODE, POD, sameKind } from "../k8s/mod.ts";
import type { LinkConfig } from "../policy/mod.ts";
import {
  clusterLane,
  isNote,
  type Lane,
  linkLane,
  NODE_USAGE,
  otherSide,
  type Side,
  TENANT_NOTE_KINDS,
} from "../protocol/mod.ts";
import { type NamedFunction, runsPerLink, sideOf } from "./named-function.ts";
import { CORE_KINDS } from "./watches.ts";

/** One place at which a function works: on one side of a link, or for a cluster as a whole. */
export interface Post {
  fn: NamedFunction;
  side: Side;
  cluster: string;
  link?: LinkConfig;
  /** Every link in which the cluster is on this side. */
  clusterLinks: LinkConfig[];
}

/**
 * A function that runs per link has a post at each, and any other has one at each cluster. On a host, that one
 * sees the host's own objects, and a post at each link sees that tenant's, under the tenant's names.
 */
export function postsOf(fn: NamedFunction, links: LinkConfig[]): Post[] {
  const [side, perLink] = [sideOf(fn.definition), runsPerLink(fn.definition)];
  return [...new Set(links.map((link) => link[side]))].flatMap((cluster) => {
    const clusterLinks = links.filter((link) => link[side] === cluster);
    const atCluster: Post = { fn, side, cluster, clusterLinks };
    const atLinks = clusterLinks.map((link): Post => ({ ...atCluster, link }));
    return perLink ? atLinks : side === "tenant" ? [atCluster] : [atCluster, ...atLinks];
  });
}

/** The lanes whose events of a kind wake a post. */
export function lanesThatWake({ fn, side: own, cluster, link, clusterLinks }: Post, side: Side, kind: Kind): Lane[] {
  if (link) {
    if (own === "tenant" && side === "tenant" && isAmong(TENANT_NOTE_KINDS, kind)) return [clusterLane(cluster)];
    const aboutOwnNodes = own === "host" && side === "host" && isAmong([NODE, NODE_USAGE], kind);
    if (!aboutOwnNodes) return [linkLane(link, side)];
    return runsPerLink(fn.definition) ? [clusterLane(cluster)] : [];
  }
  if (side !== own) return [];
  if (side === "tenant") return [clusterLane(cluster), ...clusterLinks.map((each) => linkLane(each, side))];
  return sameKind(kind, POD) ? [] : [clusterLane(cluster)];
}

/** The lanes in which a post looks an object up, in order. */
export function lanesToRead(post: Post, side: Side, kind: Kind): Lane[] {
  if (!post.link || side !== post.side || !sameKind(kind, NODE)) return lanesThatWake(post, side, kind);
  return [...(side === "tenant" ? [linkLane(post.link, side)] : []), clusterLane(post.cluster)];
}

/** Whether state is sure to hold the kind for this post, so that a read need not be live. */
export function isInState(post: Post, side: Side, kind: Kind): boolean {
  if (lanesToRead(post, side, kind).length === 0) return false;
  if (isNote(kind) || post.fn.definition.on.some((each) => each.side === side && sameKind(each, kind))) return true;
  const hostNodeFromAfar = side === "host" && post.side === "tenant" && sameKind(kind, NODE);
  return isAmong(CORE_KINDS, kind) && !hostNodeFromAfar;
}

export function consumersOf(post: Post): Consumer[] {
  const { name, definition } = post.fn;
  const store = definition.delivery === "every" ? "history" : "state";
  const consumers = definition.on.flatMap(({ side, apiVersion, kind: kindName }) => {
    const kind = { apiVersion, kind: kindName };
    return lanesThatWake(post, side, kind).map((lane): Consumer => {
      // A cluster's own lane is read by a post at each of its links.
      const reader = post.link && !lane.link ? `${name}_${post.link[otherSide(post.side)]}` : name;
      return { name: consumerName(reader, kind), store, lane, kind };
    });
  });
  return [...new Map(consumers.map((each) => [`${each.lane.id} ${each.name}`, each])).values()];
}

/** The lanes to which a post emits a kind. What is emitted for a whole cluster is copied to the links that ask. */
export function lanesToEmit(post: Post, kind: Kind, functions: NamedFunction[]): Lane[] {
  if (post.link) return [linkLane(post.link, post.side)];
  const askedByLinks = functions.some(
    ({ definition }) =>
      runsPerLink(definition) && definition.on.some((each) => each.side === post.side && sameKind(each, kind)),
  );
  return [
    clusterLane(post.cluster),
    ...(askedByLinks ? post.clusterLinks : []).map((link) => linkLane(link, post.side)),
  ];
}
