import { identityProblem } from "../../../shared/link/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import type { Side } from "../../../shared/protocol/mod.ts";
import type { Heartbeat } from "../../../shared/protocol/operations.ts";
import type { Report } from "../../../shared/protocol/report.ts";
import type { LinkStatus } from "./status.ts";

/** Whether the link's functions run, and the first reason why not. */
export function linkState(
  link: LinkConfig,
  heartbeats: Partial<Record<Side, Heartbeat>>,
  reports: Report[],
): Pick<LinkStatus, "state" | "why"> {
  const down = (why: string) => ({ state: "down", why }) as const;
  const linkStatesIn = (some: Report[]) => some.flatMap(({ links }) => links.filter(({ name }) => name === link.name));
  for (const cluster of [link.tenant, link.host]) {
    const own = reports.filter((report) => report.cluster === cluster);
    const unusable = own.find((report) => report.unusable)?.unusable;
    if (unusable && linkStatesIn(own).length === 0) return down(unusable);
  }

  const { tenant, host } = heartbeats;
  if (!tenant && !host) return down('no bridge answers: "podferry up" is not running');
  if (!tenant || !host) {
    const silent = tenant ? link.host : link.tenant;
    return down(`${silent} has no bridge: its "podferry up" is not running, or cannot reach that cluster`);
  }
  for (const [cluster, { reachable, answering }] of [
    [link.tenant, tenant],
    [link.host, host],
  ] as const) {
    if (!reachable) return down(`${cluster} does not answer its bridge`);
    if (!answering) return down(`${cluster} is still being listed, or its bridge's log says why it cannot be`);
  }

  const why = identityProblem(link, { tenant, host }) ?? linkStatesIn(reports).find((each) => each.why)?.why;
  if (why) return { state: "stopped", why };
  for (const cluster of [link.tenant, link.host]) {
    const own = reports.filter((report) => report.cluster === cluster);
    if (own.length === 0 || linkStatesIn(own).length > 0) continue;
    return down(`no process serves it for ${cluster}${link.shard ? `: run "podferry up --shard ${link.shard}"` : ""}`);
  }
  return { state: "running" };
}
