import type { Config } from "../../../shared/config/mod.ts";
import { otherSide } from "../../../shared/protocol/mod.ts";
import { bridgePlan, type NamedFunction } from "../../../shared/routing/mod.ts";
import { type Service, servicesOf } from "./services.ts";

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
}

/** An account for each site. A linked cluster that `siteOf` lacks is a site of its own. */
export function accountsOf(config: Config, functions: NamedFunction[], siteOf: Map<string, string>): Account[] {
  const site = (cluster: string): string => siteOf.get(cluster) ?? cluster;
  const clusters = [...new Set(config.links.flatMap(({ tenant, host }) => [tenant, host]))];
  const grants = clusters
    .flatMap((cluster) => bridgePlan(config, functions, cluster, "").ends)
    .flatMap((end) => {
      const [owner, peer] = [site(end.link[end.side]), site(end.link[otherSide(end.side)])];
      return owner === peer ? [] : servicesOf(end).map((service) => ({ ...service, owner, peer }));
    });
  return [...new Set(clusters.map(site))].map((name) => ({
    name,
    clusters: clusters.filter((cluster) => site(cluster) === name),
    exports: grants.filter(({ owner }) => owner === name),
    imports: grants.filter(({ peer }) => peer === name),
  }));
}
