import type { Bus } from "../../../shared/bus/mod.ts";
import type { Config } from "../../../shared/config/mod.ts";
import { UsageError } from "../../../shared/diagnostics/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import { type CloudEvent, lanesOf } from "../../../shared/protocol/mod.ts";
import { type NamedFunction, runsFor } from "../../../shared/routing/mod.ts";
import type { LoadedFunction } from "../../hosting/load-functions.ts";
import { createLogger } from "../../up/logger.ts";
import { History, type Period, withHistoryBus } from "../history/mod.ts";
import { Scope } from "../inspect/mod.ts";
import { remark } from "../terminal/mod.ts";
import { DryRun } from "./dry-run.ts";
import { linksOf } from "./links-of.ts";
import { LiveRun } from "./live-run.ts";
import { Present } from "./present.ts";
import { Recording } from "./recording.ts";
import type { WriteFormat } from "./render-write.ts";
import { Reporter } from "./reporter.ts";
import { Routes } from "./routes.ts";

export interface ReplayOptions {
  fn: LoadedFunction;
  /** Only a dry run of a recording does without. */
  config?: Config;
  only: { cluster?: string[]; link?: string };
  /** A recording, in place of the history. */
  from?: string;
  period: Period;
  apply: boolean;
  every: boolean;
  format: WriteFormat;
  signal: AbortSignal;
}

interface Source {
  events: AsyncIterable<CloudEvent>;
  size: number;
  /** How much of `size` is done, where that is not the number of events. */
  position?(): number;
}

/** Resolves with whether every call succeeded. */
export async function replay(options: ReplayOptions): Promise<boolean> {
  const { config, only, from, apply, period, signal } = options;
  const fn = replayable(options.fn, apply);
  if (from === undefined) {
    const scope = new Scope(config as Config, only);
    return withHistoryBus(scope, async (bus) => {
      // A dry run reads from the start, to know how things stood. It takes whatever lanes it can get.
      const history = await History.open(bus, lanesOf(scope.links), apply ? period : { until: period.until });
      for (const caveat of history.caveats(scope.config.history, period.since)) remark(caveat);
      const source = { events: history.past(signal), size: history.size, position: () => history.counts.read };
      return play(source, new Routes(fn, scope.links, only.cluster), options, bus);
    });
  }

  const recording = await Recording.open(from, signal);
  const source = { events: recording.events(), size: recording.size };
  if (!apply) {
    const links = linksOf(recording, config, fn.definition.on[0]?.side ?? "tenant");
    const chosen = links.filter(({ name }) => name === (only.link ?? name));
    if (only.link && chosen.length === 0) throw new UsageError(`--link: the recording has no link ${only.link}`);
    const assumed = chosen.filter((link) => recording.links.has(link.name) && !config?.links.includes(link));
    for (const { name } of assumed) remark(`${name} is in no config, so it gets the default policy: see --config`);
    return play(source, new Routes(fn, chosen, only.cluster), options);
  }
  const scope = new Scope(config as Config, only);
  const foreign = [...recording.clusters].filter((cluster) => !Object.hasOwn(scope.config.clusters, cluster));
  if (foreign.length > 0) {
    throw new UsageError(
      `the recording is of ${foreign.join(" and ")}, which the config lacks: give the config that made it`,
    );
  }
  const answer = await scope.connect();
  const bus = typeof answer === "string" ? undefined : answer;
  return play(source, new Routes(fn, scope.links, only.cluster), options, bus).finally(() => bus?.close());
}

/** A replay calls one key faster than the guard against loops allows. A service's effects cannot be held back. */
function replayable(fn: LoadedFunction, apply: boolean): LoadedFunction {
  if (fn.endpoint && !apply) return { ...fn, definition: { ...fn.definition, handle() {} } };
  return { ...fn, definition: fn.uncontained ?? fn.definition };
}

async function play(source: Source, routes: Routes, options: ReplayOptions, bus?: Bus): Promise<boolean> {
  const { fn, period, apply, signal } = options;
  const reporter = new Reporter(options.format);
  const run = await runFor(routes, options, reporter, bus);
  let read = 0;
  let taken = 0;
  for await (const event of source.events) {
    if (signal.aborted) break;
    const time = new Date(event.time);
    reporter.progress(source.position?.() ?? ++read, source.size);
    if (period.until && time > period.until) continue;
    if (period.since && time < period.since) {
      run.remember(event);
    } else {
      await run.take(event);
      taken++;
    }
  }
  await run.finish(signal);
  reporter.sumUp(fn.name, taken, run.calls, apply);
  if (signal.aborted) throw new Error("interrupted before the last event");
  if (run.calls.counts.calls === 0) remark(whyNoCall(fn, routes.links));
  return run.calls.counts.failures === 0;
}

async function runFor(routes: Routes, options: ReplayOptions, reporter: Reporter, bus: Bus | undefined) {
  const { fn, config, only, apply, every } = options;
  const log = createLogger();
  if (!apply) return new DryRun(routes, config, reporter, log);
  const present = await Present.of(new Scope(config as Config, only), bus, routes.instances);
  return new LiveRun(routes, present, every || fn.definition.delivery === "every", reporter, log);
}

function whyNoCall(fn: NamedFunction, links: LinkConfig[]): string {
  const { name, definition } = fn;
  if (links.length > 0 && !links.some((link) => runsFor(fn, link))) {
    return `${name} is off for ${links.map((link) => link.name).join(", ")}: give a --config that turns it on`;
  }
  const triggers = definition.on.map(({ side, kind }) => `${kind} on a ${side}`).join(", ");
  return `no event was for it (${triggers}). A kind enters the history once a function in the config subscribes to it.`;
}
