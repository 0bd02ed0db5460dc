import { hostname } from "node:os";
import { answer, clusterLane, REPORT, type Report, type ReportedTrouble } from "../bus/mod.ts";
import type { Site } from "./site.ts";

/** Together they keep a report under the smallest payload limit, 1 MiB. */
const MOST_TROUBLES = 300;
const LONGEST_MESSAGE = 1000;

/** Tells whoever asks how this process fares with the site's links and keys, until the signal aborts. */
export function serveReports(site: Site, signal: AbortSignal): void {
  answer(site.bus, clusterLane(site.name), REPORT, ({ key }) => reportOf(site, key), {
    signal,
    onMalformed: (subject, problem) => site.dropped(subject, problem),
    onlyWhile: () => true,
  });
}

function reportOf({ name, monitors, workers, droppedCount }: Site, key: string | undefined): Report {
  const troubles = [...workers]
    .flatMap(({ world, troubles }) =>
      troubles.list().map(
        (trouble): ReportedTrouble => ({
          ...trouble,
          function: world.post.fn.name,
          link: world.link?.name,
          message: trouble.message.slice(0, LONGEST_MESSAGE),
          since: trouble.since.toISOString(),
        }),
      ),
    )
    .filter((trouble) => key === undefined || trouble.key === key)
    .sort((one, other) => one.kind.localeCompare(other.kind) || one.since.localeCompare(other.since));
  return {
    cluster: name,
    process: `${hostname()}/${process.pid}`,
    links: [...monitors].map(({ config, standing }) => ({
      name: config.name,
      standing: standing.is,
      why: standing.is === "stopped" ? standing.why : undefined,
    })),
    troubles: troubles.slice(0, MOST_TROUBLES),
    omitted: Math.max(0, troubles.length - MOST_TROUBLES),
    dropped: droppedCount,
  };
}
