import { Bus } from "../../../shared/bus/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import type { Report } from "../../../shared/protocol/report.ts";
import type { Heartbeats, NoBus, Scope } from "../inspect/mod.ts";
import { ClusterLists, placeholdersOf, tenantDnsOf, tenantQuotaOf } from "../inspect/mod.ts";
import { takeCensus } from "../not-carried/mod.ts";
import { functionStatuses } from "./function-statuses.ts";
import { linkState } from "./link-state.ts";
import { type OrphanSurvey, type Relay, surveyOrphans } from "./orphans.ts";
import type { ClusterStatus, Leftover, LinkStatus, ObjectStatus, ProcessFault, Status } from "./status.ts";
import { stayingCopiesOf } from "./staying-copies.ts";
import { stuckPodsOf } from "./stuck-pods.ts";
import { type BusSurvey, surveyBus } from "./survey-bus.ts";
import { type Survey, surveyCluster } from "./survey-cluster.ts";
import { syncProblemsOf } from "./sync-problems.ts";

/** Asks NATS and the clusters side by side, and makes do with those that answer. */
export async function gatherStatus(scope: Scope, signal: AbortSignal): Promise<Status> {
  const surveying = surveyLinks(scope, signal);
  const heartbeatsOf = async ({ name }: LinkConfig): Promise<Heartbeats> => {
    const { answer } = await surveying;
    return "error" in answer ? {} : heartbeatsIn(answer, name);
  };
  const lists = new ClusterLists(scope);
  const placeholders = Promise.all(scope.links.map((link) => placeholdersOf(link, scope)));
  const [{ answer, ofLinks }, censuses, dns, surveys, stuckPods] = await Promise.all([
    surveying,
    Promise.all(scope.links.map((link) => takeCensus(link, () => heartbeatsOf(link), scope, lists))),
    Promise.all(scope.links.map((link) => tenantDnsOf(link, scope))),
    Promise.all(scope.clusters.map((cluster) => surveyCluster(scope, cluster))),
    stuckPodsOf(scope, lists),
  ]);
  const bus = "error" in answer ? undefined : answer;
  const { links, config } = scope;
  const isAsked = ({ link }: { link?: string }): boolean => !link || links.some(({ name }) => name === link);
  const quotas = await Promise.all(links.map((link) => tenantQuotaOf(link, scope, bus?.quotas.get(link.name))));
  const objects = objectsOf(surveys, bus).filter(isAsked);
  const clusters = new Set([...scope.clusters, ...links.flatMap(({ tenant, host }) => [tenant, host])]);
  return {
    nats: "error" in answer ? { reachable: false, ...answer } : { reachable: true, version: answer.version },
    links: links.map((link) => linkStatus(link, surveys, bus)),
    clusters: [...clusters].map((name) => clusterStatus(name, links, surveys, bus)),
    functions: await functionStatuses(config, (bus?.backlogs ?? []).filter(isAsked), objects),
    objects,
    omitted: (bus?.reports ?? []).reduce((sum, { omitted }) => sum + omitted, 0),
    stuckPods,
    syncProblems: links.flatMap((link) => syncProblemsOf(link, heartbeatsIn(bus, link.name))),
    notCarried: censuses.flatMap(({ notCarried }) => notCarried),
    uncounted: censuses.flatMap(({ uncounted }) => uncounted),
    dns: dns.flatMap((each) => each ?? []),
    quotas: quotas.flatMap((each) => each ?? []),
    placeholders: (await placeholders).flatMap((each) => each ?? []),
    stayingCopies: await stayingCopiesOf(config, links, surveys),
    orphans: ofLinks.flatMap(({ orphans }) => orphans),
    unknownOrphans: ofLinks.flatMap(({ unknownOrphans }) => unknownOrphans),
    leftovers: surveys.flatMap(leftoversOf).filter(({ link }) => !config.links.some(({ name }) => name === link)),
    unforwarded: surveys.flatMap(({ unforwarded }) => unforwarded).filter(isAsked),
    refusedReloads: faultsIn(bus?.reports ?? [], "refusedReload"),
  };
}

/** Asks NATS, and seeks the orphans, which takes the relay for a side that `--cluster` leaves out. */
async function surveyLinks(
  scope: Scope,
  signal: AbortSignal,
): Promise<{ answer: BusSurvey | NoBus; ofLinks: OrphanSurvey[] }> {
  const orphansBy = (relayOf?: (link: LinkConfig) => Relay): Promise<OrphanSurvey[]> =>
    Promise.all(scope.links.map((link) => surveyOrphans(scope, link, relayOf?.(link))));
  const bus = await scope.reach();
  if (!(bus instanceof Bus)) return { answer: bus, ofLinks: await orphansBy() };
  try {
    const seesAll = scope.links.every(({ tenant, host }) => scope.sees(tenant) && scope.sees(host));
    const [answer, direct] = await Promise.all([surveyBus(bus, scope, signal), seesAll && orphansBy()]);
    const relayOf = ({ name }: LinkConfig): Relay => ({ bus, heartbeats: heartbeatsIn(answer, name) });
    return { answer, ofLinks: direct || (await orphansBy(relayOf)) };
  } finally {
    await bus.close();
  }
}

function heartbeatsIn(bus: BusSurvey | undefined, link: string): Heartbeats {
  return bus?.hearings.get(link)?.heartbeats ?? {};
}

function linkStatus(link: LinkConfig, surveys: Survey[], bus: BusSurvey | undefined): LinkStatus {
  const { name, shard } = link;
  const hearing = bus?.hearings.get(name);
  const [tenant, host] = [link.tenant, link.host].map((side) =>
    surveys.find(({ cluster, error }) => cluster === side && !error),
  );
  return {
    name,
    shard,
    ...(bus && hearing ? linkState(link, hearing, bus.reports) : { state: "unknown" }),
    mirrors: tenant && (tenant.footprints.get(name)?.mirrors ?? { ready: 0, total: 0 }),
    hostPods: host && (host.footprints.get(name)?.hostPods.length ?? 0),
  };
}

function clusterStatus(name: string, links: LinkConfig[], surveys: Survey[], bus?: BusSurvey): ClusterStatus {
  const survey = surveys.find(({ cluster }) => cluster === name);
  const heartbeats = links.flatMap((link) =>
    (["tenant", "host"] as const).flatMap((side) => (link[side] === name && heartbeatsIn(bus, link.name)[side]) || []),
  );
  const reports = survey && bus?.reports.filter(({ cluster }) => cluster === name);
  return {
    name,
    reachable: survey && !survey.error,
    error: survey?.error,
    timedOut: survey?.timedOut,
    leader: heartbeats[0]?.leader,
    processes: reports?.map((report) => report.process).sort(),
    droppedMessages: reports?.reduce((sum, { dropped }) => sum + dropped, 0),
    unusable: reports && faultsIn(reports, "unusable"),
    unsearched: survey?.unsearched,
  };
}

/** A process reports once for each of its clusters, and is named once. */
function faultsIn(reports: Report[], fault: "unusable" | "refusedReload"): ProcessFault[] {
  const errors = new Map(reports.map((report) => [report.process, report[fault]]));
  return [...errors].flatMap(([process, error]) => (error ? { process, error } : []));
}

/** A retry may go to any replica, so several may report one key. */
function objectsOf(surveys: Survey[], bus: BusSurvey | undefined): ObjectStatus[] {
  const retries = (bus?.reports ?? []).flatMap((report) => report.troubles);
  const reported = new Map<string, ObjectStatus>();
  for (const { key, kind, message, ...rest } of retries.sort((one, other) => other.since.localeCompare(one.since))) {
    const error = kind === "waiting" ? `waits for ${message}` : message;
    reported.set(`${rest.link} ${rest.function} ${key}`, { object: key, state: kind, error, ...rest });
  }
  const known = new Set(retries.map(({ link, key }) => `${link} ${key}`));
  const shown = surveys.flatMap(({ heldUp }) => heldUp).filter(({ link, object }) => !known.has(`${link} ${object}`));
  return [...reported.values(), ...shown].sort(
    (one, other) => one.state.localeCompare(other.state) || one.object.localeCompare(other.object),
  );
}

function leftoversOf({ cluster, footprints }: Survey): Leftover[] {
  return [...footprints].map(([link, { mirrors, namespaces, hostPods, copies, systemNamespace }]) => ({
    link,
    cluster,
    mirrors: mirrors.total,
    namespaces,
    pods: hostPods,
    copies,
    systemNamespace,
  }));
}
