import { type Config, configFromFlags } from "../../../shared/config/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import type { Side } from "../../../shared/protocol/mod.ts";
import type { Recording } from "./recording.ts";

/**
 * The links over which to replay a recording: the config's, and with the default policy those that only the
 * recording has. A cluster that is in none is taken to be on `side` of a link with a made-up peer.
 */
export function linksOf({ links, clusters }: Recording, config: Config | undefined, side: Side): LinkConfig[] {
  const configured = config?.links ?? [];
  const all = [...configured];
  for (const name of links) {
    const [tenant, host] = name.split(":");
    if (!configured.some((link) => link.name === name)) all.push(...configFromFlags({ tenant, host }).links);
  }
  for (const cluster of clusters) {
    if (all.some(({ tenant, host }) => cluster === tenant || cluster === host)) continue;
    const sides = { tenant: "some-tenant", host: "some-host", [side]: cluster };
    all.push(...configFromFlags(sides).links);
  }
  return all;
}
