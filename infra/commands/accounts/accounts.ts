import type { Config } from "../../../shared/config/mod.ts";
import { otherSide } from "../../../shared/protocol/mod.ts";
import { consumersOf, instancesOf, type NamedFunction, routingTable } from "../../../shared/routing/mod.ts";
import { type Service, servicesOf, subjectsToTake } from "./services.ts";

/** A service between two sites. */
export interface Grant extends Service {
  owner: string;
  peer: string;
}

export interface Account {
  /** The site's name, and its user's. */
  name: string;
  clusters: string[];
  exports: Grant[];
  imports: Grant[];
  /** What it may not publish: the subjects of the consumers that its peers keep in their lanes for themselves. */
  denied: string[];
}

/** An account for each site. A linked cluster that `siteOf` lacks is a site of its own. */
export function accountsOf(config: Config, functions: NamedFunction[], siteOf: Map<string, string>): Account[] {
  const site = (cluster: string): string => siteOf.get(cluster) ?? cluster;
  const clusters = [...new Set(config.links.flatMap(({ tenant, host }) => [tenant, host]))];
  const grants = clusters
    .flatMap((cluster) => routingTable(cluster, config.links, functions).linkLanes)
    .flatMap((linkLane) => {
      const owner = site(linkLane.link[linkLane.side]);
      const peer = site(linkLane.link[otherSide(linkLane.side)]);
      return owner === peer ? [] : servicesOf(linkLane.lane).map((service) => ({ ...service, owner, peer }));
    });
  const instances = functions.flatMap((fn) => instancesOf(fn, config.links));
  const deniedTo = (name: string): string[] =>
    instances
      .filter(({ cluster }) => site(cluster) !== name)
      .flatMap((instance) => consumersOf(instance).filter(({ lane }) => lane.cluster === instance.cluster))
      .filter(({ lane }) => lane.link?.split(":").some((cluster) => site(cluster) === name))
      .flatMap(subjectsToTake);
  return [...new Set(clusters.map(site))].map((name) => ({
    name,
    clusters: clusters.filter((cluster) => site(cluster) === name),
    exports: grants.filter(({ owner }) => owner === name),
    imports: grants.filter(({ peer }) => peer === name),
    denied: deniedTo(name),
  }));
}
