import { hostname } from "node:os";
import { answer, type Bus } from "../bus/mod.ts";
import { clusterLane } from "../protocol/mod.ts";
import { REPORT, type Report, type ReportedRetry, type ReportQuestion } from "../protocol/report.ts";
import type { ConfigFaults } from "./config-faults.ts";
import type { Site } from "./site.ts";

/** Together they keep a report under the smallest payload limit, 1 MiB. */
const MOST_RETRIES = 300;
const LONGEST_MESSAGE = 1000;

interface Subject {
  cluster: string;
  /** Unset until the cluster's settings can be used. */
  site?: Site;
  faults: ConfigFaults;
}

/** Tells whoever asks how this process fares with a cluster's links and keys, until the signal aborts. */
export function serveReports(bus: Bus, subject: Subject, signal: AbortSignal): void {
  const respond = (question: ReportQuestion): Report => {
    if (question.revisions) subject.site?.replicas.hear(question.revisions);
    return reportOf(subject, question);
  };
  answer(bus, clusterLane(subject.cluster), REPORT, respond, {
    signal,
    onMalformed: (about, problem) => subject.site?.dropped(about, problem),
    onlyWhile: () => true,
  });
}

function reportOf({ cluster, site, faults }: Subject, { key, revisions }: ReportQuestion): Report {
  const retries = [...(site?.workers ?? [])]
    .flatMap(({ environment, retries }) =>
      retries.list().map(
        (retry): ReportedRetry => ({
          ...retry,
          function: environment.instance.fn.name,
          link: environment.link?.name,
          message: retry.message.slice(0, LONGEST_MESSAGE),
          since: retry.since.toISOString(),
        }),
      ),
    )
    .filter((retry) => key === undefined || retry.key === key)
    .sort((one, other) => one.kind.localeCompare(other.kind) || one.since.localeCompare(other.since));
  return {
    cluster,
    process: `${hostname()}/${process.pid}`,
    links: [...(site?.monitors ?? [])].map(({ config, state }) => ({
      name: config.name,
      standing: state.is,
      why: state.is === "stopped" ? state.why : undefined,
    })),
    troubles: retries.slice(0, MOST_RETRIES),
    omitted: Math.max(0, retries.length - MOST_RETRIES),
    dropped: site?.droppedCount ?? 0,
    revisions: revisions && (site?.replicas.revisions ?? {}),
    unusable: faults.unusable.get(cluster)?.slice(0, LONGEST_MESSAGE),
    refusedReload: faults.refusedReload?.slice(0, LONGEST_MESSAGE),
  };
}
