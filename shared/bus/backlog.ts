import type { LinkConfig } from "../policy/mod.ts";
import type { Lane } from "../protocol/mod.ts";
import type { Bus } from "./bus.ts";
import { listConsumers } from "./consumers.ts";

/** How far one function is behind, for one link or for a cluster as a whole. */
export interface Backlog {
  function: string;
  link?: string;
  /** Events that no process has taken yet. */
  lag: number;
  /** Events that are being handled, or that wait for a retry or a timer. */
  held: number;
}

/** The backlogs in those of the lanes that can be asked now. Only a lane's own site may. */
export async function backlogsIn(bus: Bus, lanes: Lane[], links: LinkConfig[]): Promise<Backlog[]> {
  const sums = new Map<string, Backlog>();
  const count = async (lane: Lane, streamType: "state" | "history"): Promise<void> => {
    const consumers = await listConsumers(bus, streamType, lane).catch(() => []);
    // What `events` and `replay` read with has no revision.
    for (const consumer of consumers.filter(({ config }) => config.description)) {
      const [name = "", ...rest] = consumer.name.split("_");
      // In a cluster's own lane, a link's consumer has the name of the cluster at the link's other end.
      const peer = rest.length > 1 ? rest[0] : undefined;
      const linkNamed = (wanted: string) => links.find((each) => each.name === wanted)?.name;
      const link = lane.link ?? linkNamed(`${peer}:${lane.cluster}`) ?? linkNamed(`${lane.cluster}:${peer}`);
      const sum = sums.get(`${link} ${name}`) ?? { function: name, link, lag: 0, held: 0 };
      sum.lag += consumer.num_pending;
      sum.held += consumer.num_ack_pending;
      sums.set(`${link} ${name}`, sum);
    }
  };
  await Promise.all(lanes.flatMap((lane) => [count(lane, "state"), count(lane, "history")]));
  return [...sums].sort(([one], [other]) => one.localeCompare(other)).map(([, sum]) => sum);
}
