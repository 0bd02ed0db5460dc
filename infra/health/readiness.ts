import type { Bus } from "../../shared/bus/mod.ts";
import type { LinkConfig } from "../../shared/model/mod.ts";
import type { Site } from "../../shared/runtime/mod.ts";

/** What `up` runs at this moment. It has no bus until NATS first answers. */
export interface Running {
  bus?: Bus;
  sites: Site[];
  links: LinkConfig[];
}

/**
 * Why the process can do no work, if it cannot. One link is enough, and a peer at another site does not count: a
 * dead host would otherwise take every replica out of service, and hold up their rollout.
 */
export function whyNotReady({ bus, sites, links }: Running): string[] {
  if (!bus?.connected) return ["NATS is out of reach"];
  const obstacles = links.map((link) => obstacleTo(link, sites));
  return obstacles.every((obstacle) => obstacle !== undefined) ? [...new Set(obstacles)] : [];
}

function obstacleTo({ name, tenant, host }: LinkConfig, sites: Site[]): string | undefined {
  const own = sites.filter((site) => site.name === tenant || site.name === host);
  const silent = own.find(({ probe }) => !probe.isAnswering);
  if (silent) return `cluster ${silent.name} does not answer`;
  const standings = own.map(({ monitors }) => [...monitors].find(({ config }) => config.name === name)?.standing.is);
  if (standings.includes("stopped")) return `link ${name} is stopped: see podferry status`;
  return own.length === 1 || standings.every((is) => is === "open") ? undefined : `link ${name} is not open yet`;
}
