// podferry beside the floor and vcluster, and beside itself with a distant NATS.
import { setTimeout as sleep } from "node:timers/promises";
import { BURST, fixed, timed, warmedUp } from "./bursts.ts";
import { median, memoryKiB, requests } from "./gauges.ts";
import { Rig } from "./rig.ts";
import type { Row, Settings } from "./scenarios.ts";
import { startVcluster } from "./vcluster.ts";

const FAR_MS = 100;

type Figures = Record<"rate" | "p50" | "cpu" | "memory" | "perPod" | "deletionRate" | "perDeletion", number>;

interface Contender {
  start(rig: Rig): Promise<void>;
  tokens?: boolean;
  /** How many pods are timed one at a time. */
  singles?: number;
  /** Whether the burst is then deleted. */
  deletes?: boolean;
}

const startPodferry = (rig: Rig): Promise<void> => rig.startPodferry();

function measure({ start, tokens = false, singles = 100, deletes }: Contender): Promise<Figures> {
  return Rig.use(20, async (rig) => {
    rig.tokens = tokens;
    await start(rig);
    const workload = await warmedUp(rig);
    const times: number[] = [];
    while (times.length < singles) {
      times.push(await workload.single());
      await sleep(50);
    }
    const clusters = [rig.tenant, rig.host.client];
    const before = await requests(clusters);
    const figures = await timed(rig, BURST, () => workload.burst(BURST));
    // The workload's own create and the node's status report are not the syncer's.
    const made = await requests(clusters);
    const perPod = (made - before) / BURST - 2;
    const memory = memoryKiB(rig.pids) / 1024;
    const deletion = deletes ? await timed(rig, BURST, () => workload.deleteLast(BURST)) : undefined;
    // Nor are the workload's delete, and the node's last report and delete.
    const perDeletion = ((await requests(clusters)) - made) / BURST - 3;
    return { ...figures, perPod, perDeletion, memory, p50: median(times), deletionRate: deletion?.rate ?? Number.NaN };
  });
}

/** Measures in turns, so that a drift of the machine's speed falls on all alike. Returns each one's medians. */
async function inTurns(contenders: Contender[], rounds: number): Promise<Figures[]> {
  const runs = contenders.map((): Figures[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, contender] of contenders.entries()) runs[index]?.push(await measure(contender));
  }
  return runs.map((results) => {
    const names = Object.keys(results[0] ?? {}) as (keyof Figures)[];
    return Object.fromEntries(names.map((name) => [name, median(results.map((each) => each[name]))])) as Figures;
  });
}

function summary(name: string, { rate, p50, cpu, memory, perPod }: Figures): Row {
  const parts = [fixed(rate, "pods a second", 0), `p50 ${fixed(p50, "ms")}`, fixed(cpu, "ms of CPU a pod")];
  return [name, [...parts, fixed(memory, "MiB", 0), fixed(perPod, "requests a pod", 2)].join(", ")];
}

function ratio(name: string, ours: number, theirs: number, target: string): Row {
  return [name, fixed(ours / theirs, "times", 2), target];
}

function vclusterIfGiven({ vcluster }: Settings, tokens: boolean): Contender[] {
  return vcluster ? [{ start: (rig) => startVcluster(rig, vcluster), tokens }] : [];
}

export async function burst(settings: Settings): Promise<Row[]> {
  const contenders = [{ start: (rig: Rig) => rig.startFloor() }, { start: startPodferry, deletes: true }];
  const all = await inTurns([...contenders, ...vclusterIfGiven(settings, false)], settings.rounds);
  const [floor, ours, peer] = all as [Figures, Figures, Figures?];
  const rows: Row[] = [
    summary("the floor", floor),
    summary("podferry", ours),
    ratio("pods a second, against the floor's", ours.rate, floor.rate, "at least 0.78"),
    ratio("the time to delete a burst, against making it", ours.rate, ours.deletionRate, "at most 1"),
    ["requests for a deletion", fixed(ours.perDeletion, "", 2)],
  ];
  if (!peer) return rows;
  return [
    ...rows,
    summary("vcluster", peer),
    ratio("pods a second, against vcluster's", ours.rate, peer.rate, "at least 1.7"),
    ratio("p50, against vcluster's", ours.p50, peer.p50, "at most 0.85"),
    ratio("CPU a pod, against vcluster's", ours.cpu, peer.cpu, "at most 0.4"),
    ratio("memory, against vcluster's", ours.memory, peer.memory, "at most 0.8"),
  ];
}

export async function tokens(settings: Settings): Promise<Row[]> {
  const contenders = [{ start: startPodferry, tokens: true }, ...vclusterIfGiven(settings, true)];
  const [ours, peer] = (await inTurns(contenders, settings.rounds)) as [Figures, Figures?];
  if (!peer) return [summary("podferry", ours)];
  return [
    summary("podferry", ours),
    summary("vcluster", peer),
    ratio("pods a second, against vcluster's", ours.rate, peer.rate, "at least 2"),
    ratio("p50, against vcluster's", ours.p50, peer.p50, "at most 1"),
  ];
}

export async function far({ rounds }: Settings): Promise<Row[]> {
  const startFar = (rig: Rig): Promise<void> => rig.startPodferry(FAR_MS);
  const contenders = [{ start: startPodferry }, { start: startFar }, { start: startFar, tokens: true }];
  const all = await inTurns(
    contenders.map((each) => ({ ...each, singles: 15 })),
    rounds,
  );
  const [near, distant, withTokens] = all as [Figures, Figures, Figures];
  return [
    summary("NATS near", near),
    summary(`NATS ${FAR_MS} ms away`, distant),
    summary("the same, with tokens", withTokens),
    ["a pod is Ready within", fixed(distant.p50 / FAR_MS, "round trips"), "at most 6"],
    ["one with a token", fixed(withTokens.p50 / FAR_MS, "round trips"), "at most 8"],
    ratio("pods a second, against those with NATS near", distant.rate, near.rate, "at least 0.8"),
  ];
}
