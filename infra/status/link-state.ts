import type { Heartbeat, Report } from "../../shared/bus/mod.ts";
import type { LinkConfig, Side } from "../../shared/model/mod.ts";
import { identityProblem } from "../../shared/runtime/mod.ts";
import type { LinkStatus } from "./status.ts";

/** Whether the link's functions run, and the first reason why not. */
export function linkState(
  link: LinkConfig,
  beats: Partial<Record<Side, Heartbeat>>,
  reports: Report[],
): Pick<LinkStatus, "state" | "why"> {
  const down = (why: string) => ({ state: "down", why }) as const;
  const { tenant, host } = beats;
  if (!tenant && !host) return down('no bridge answers: "podferry up" is not running');
  if (!tenant || !host) {
    const silent = tenant ? link.host : link.tenant;
    return down(`${silent} has no bridge: its "podferry up" is not running, or has never reached that cluster`);
  }
  const unanswered = !tenant.answering ? link.tenant : !host.answering && link.host;
  if (unanswered) return down(`${unanswered} does not answer its bridge, or is still being listed`);

  const standingsIn = (some: Report[]) => some.flatMap(({ links }) => links.filter(({ name }) => name === link.name));
  const why = identityProblem(link, { tenant, host }) ?? standingsIn(reports).find((each) => each.why)?.why;
  if (why) return { state: "stopped", why };
  for (const cluster of [link.tenant, link.host]) {
    const own = reports.filter((report) => report.cluster === cluster);
    if (own.length === 0 || standingsIn(own).length > 0) continue;
    return down(`no process serves it for ${cluster}${link.shard ? `: run "podferry up --shard ${link.shard}"` : ""}`);
  }
  return { state: "running" };
}
