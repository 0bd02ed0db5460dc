import type { Config } from "../config/mod.ts";
import { siteSettings } from "../link/agreement.ts";
import { linkLane, SIDES } from "../protocol/mod.ts";
import { consumersOf, instancesOf } from "./instances.ts";
import { type NamedFunction, runsPerLink, sideOf } from "./named-function.ts";
import type { BridgePlan, Interest, LinkEnd } from "./watches.ts";

/** What a cluster's bridge must watch and whom it must tell, by the whole config. `server` is the cluster's URL. */
export function bridgePlan(config: Config, functions: NamedFunction[], cluster: string, server: string): BridgePlan {
  const instances = functions.flatMap((fn) => instancesOf(fn, config.links));
  const ends = SIDES.flatMap((side) =>
    config.links
      .filter((link) => link[side] === cluster)
      .map((link): LinkEnd => {
        const lane = linkLane(link, side);
        const peerPosts = instances.filter((instance) => instance.link === link && instance.side !== side);
        const peerConsumers = peerPosts.flatMap(consumersOf).filter((consumer) => consumer.lane.id === lane.id);
        const settings = siteSettings(link, side, config.clusters[cluster], server);
        return { link, side, lane, settings, peerConsumers };
      }),
  );
  const interests = functions.flatMap(({ definition }) =>
    definition.on
      .filter(({ side }) => ends.some((end) => end.side === side))
      .map((trigger): Interest => ({ ...trigger, perLink: runsPerLink(definition), runsOn: sideOf(definition) })),
  );
  return { cluster, ends, interests, history: config.history };
}
