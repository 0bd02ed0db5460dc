import { type Kind, NAMESPACE, NODE, POD, SERVICE } from "../k8s/mod.ts";
import type { LinkConfig } from "../policy/mod.ts";
import { type Consumer, clusterLane, type Lane, linkLane, SIDES, type Side } from "../protocol/mod.ts";
import type { SyncSummary } from "../sdk/mod.ts";
import { consumersOf, instancesOf } from "./instances.ts";
import { type NamedFunction, runsFor } from "./named-function.ts";
import { type RoutedTrigger, triggersAt } from "./triggers.ts";

/** All that a config and its functions decide about one cluster's events. It covers every link, whatever its shard. */
export interface RoutingTable {
  cluster: string;
  linkLanes: LinkLane[];
}

/** The lane on which the cluster tells one link, and who listens there. */
export interface LinkLane {
  link: LinkConfig;
  /** The cluster's side of the link. */
  side: Side;
  lane: Lane;
  triggers: RoutedTrigger[];
  /** The consumers that the other side may ask for. */
  peerConsumers: Consumer[];
  /** The syncs that the site announces for the link. */
  syncs: (SyncSummary & { name: string; parts: string[] })[];
}

/** Always watched, and always in state. */
export const CORE_KINDS: Kind[] = [NODE, NAMESPACE, POD];

export function routingTable(cluster: string, links: LinkConfig[], functions: NamedFunction[]): RoutingTable {
  const linkLanes = SIDES.flatMap((side) =>
    links.filter((link) => link[side] === cluster).map((link) => linkLaneOf(link, side, functions)),
  );
  return { cluster, linkLanes };
}

export function linkLaneOf(link: LinkConfig, side: Side, functions: NamedFunction[]): LinkLane {
  const lane = linkLane(link, side);
  const peerConsumers = functions
    .flatMap((fn) => instancesOf(fn, [link]))
    .filter((instance) => instance.link && instance.side !== side)
    .flatMap(consumersOf)
    .filter((consumer) => consumer.lane.id === lane.id);
  const ofSyncs = functions.filter((fn) => fn.syncName && runsFor(fn, link));
  const partsOf = (name: string): string[] =>
    ofSyncs.filter((fn) => fn.syncName === name && fn.name !== name).map((fn) => fn.name);
  const syncs = ofSyncs.flatMap(({ name, definition }) =>
    definition.sync ? [{ ...definition.sync, name, parts: partsOf(name) }] : [],
  );
  return { link, side, lane, triggers: triggersAt(link, side, functions), peerConsumers, syncs };
}

/** Every lane that the cluster's site writes. */
export function lanesIn({ cluster, linkLanes }: RoutingTable): Lane[] {
  return [clusterLane(cluster), ...linkLanes.map(({ lane }) => lane)];
}

export function hasSide({ linkLanes }: RoutingTable, side: Side): boolean {
  return linkLanes.some((each) => each.side === side);
}

/** The kinds that a tenant gives a link for each namespace that has pods. */
export function kindsInSets({ syncs }: LinkLane): Kind[] {
  return [SERVICE, ...syncs.filter(({ select }) => select === "namespacesWithPods").map(({ kind }) => kind)];
}
