import { type Bus, collectReports } from "../../../shared/bus/mod.ts";
import { messageOf } from "../../../shared/diagnostics/mod.ts";
import { EVENT, isKind, keyOf, type ObjectName, POD } from "../../../shared/k8s/mod.ts";
import {
  type CloudEvent,
  clusterLane,
  clusterOf,
  LABEL,
  lanesOf,
  POD_VERDICT,
  subjectOf,
  subjectsOf,
} from "../../../shared/protocol/mod.ts";
import { History } from "../history/mod.ts";
import { heartbeatsOf, type Scope } from "../inspect/mod.ts";
import { linkState } from "../status/mod.ts";
import { type Hop, hopsOf } from "./hops.ts";
import { awaited, describePresent, type Present, presentOf } from "./present.ts";
import { type Step, stepsKeptIn, Timeline } from "./timeline.ts";

/** What `podferry trace -o json` prints, for each tenant that has or had such a pod. */
export interface Trace {
  pod: string;
  tenant: string;
  link?: string;
  uid?: string;
  steps: Step[];
  hops: Hop[];
  /** By cluster. */
  now: Record<string, string>;
  waitingFor?: string;
  /** What podferry's own processes say is wrong. */
  troubles: string[];
}

type PodName = Required<ObjectName>;

/** `caveats` say what could not be looked at. */
export async function gatherTraces(scope: Scope, name: PodName, signal: AbortSignal) {
  const tenants = [...new Set(scope.links.map(({ tenant }) => tenant))];
  const [answer, presents] = await Promise.all([
    scope.connect(),
    Promise.all(tenants.map((tenant) => presentOf(scope, tenant, name))),
  ]);
  const bus = typeof answer === "string" ? undefined : answer;
  const caveats = bus ? [] : [`NATS is down, so this is only what the clusters show: ${answer}`];
  const events: CloudEvent[] = [];
  try {
    if (bus) caveats.push(...(await readEvents(bus, scope, name, events, signal)));
  } catch (error) {
    caveats.push(messageOf(error));
  }
  const traces: Trace[] = [];
  for (const present of presents) {
    const trace = traceOf(name, present, events);
    if (trace.steps.length === 0)
      caveats.push(...[...present.unasked].map(([cluster, why]) => `cluster ${cluster}: ${why}`));
    else traces.push({ ...trace, troubles: bus ? await retriesOf(bus, scope, present, trace.pod, signal) : [] });
  }
  await bus?.close();
  return { traces, caveats: [...new Set(caveats)] };
}

async function readEvents(bus: Bus, scope: Scope, name: PodName, events: CloudEvent[], signal: AbortSignal) {
  const subjects = [POD, POD_VERDICT].map((kind) => subjectOf(clusterLane(""), kind, name));
  const lanes = lanesOf(scope.links, scope.clusters);
  const history = await History.open(bus, lanes, {}, [...subjects, subjectsOf(EVENT, name.namespace)]);
  for await (const event of history.past(signal)) {
    if (!isKind(EVENT, event.data) || event.data.involvedObject?.name === name.name) events.push(event);
  }
  return history.caveats(scope.config.history);
}

function traceOf(name: PodName, present: Present, events: CloudEvent[]): Omit<Trace, "troubles"> {
  const { tenant, tenantPod, hostPod } = present;
  const own = events.filter((event) => (event.link?.split(":")[0] ?? clusterOf(event)) === tenant);
  const last = own.findLast(({ data }) => isKind(POD, data));
  const { metadata } = tenantPod ?? hostPod ?? last?.data ?? {};
  const uid = (!tenantPod && metadata?.labels?.[LABEL.tenantUid]) || metadata?.uid;
  const timeline = new Timeline(tenant, uid);
  for (const event of own) timeline.add(event);
  const hasNoSteps = (side: string): boolean => !timeline.steps.some((step) => step.side === side);
  const steps = [
    ...(tenantPod && hasNoSteps("tenant") ? stepsKeptIn(tenantPod, "tenant", tenant) : []),
    ...timeline.steps,
    ...(hostPod && present.link && hasNoSteps("host") ? stepsKeptIn(hostPod, "host", present.link.host) : []),
  ].sort((one, other) => Date.parse(one.time) - Date.parse(other.time));
  return {
    pod: keyOf(name),
    tenant,
    link: present.link?.name ?? (tenantPod ? undefined : last?.link),
    uid,
    steps,
    hops: hopsOf(steps),
    now: describePresent(present),
    waitingFor: awaited(present),
  };
}

async function retriesOf(bus: Bus, scope: Scope, { link }: Present, key: string, signal: AbortSignal) {
  if (!link) return [];
  const own = [link.tenant, link.host].filter((cluster) => scope.sees(cluster));
  const [heartbeats, ...answers] = await Promise.all([
    heartbeatsOf(bus, link),
    ...own.map((cluster) => collectReports(bus, cluster, signal, { key })),
  ]);
  const reports = answers.flat();
  const { state, why } = linkState(link, heartbeats, reports);
  const reported = reports
    .flatMap(({ troubles }) => troubles.filter((retry) => (retry.link ?? link.name) === link.name))
    .map(({ function: name, kind, message }) => `${name} ${kind === "waiting" ? "waits for" : "fails:"} ${message}`);
  return [...(why ? [`the link is ${state}: ${why}`] : []), ...new Set(reported)];
}
