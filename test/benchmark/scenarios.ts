import { setTimeout as sleep } from "node:timers/promises";
import { waitFor } from "../../infra/lab/mod.ts";
import { BURST, fixed, timed, WARM_UP, warmedUp } from "./bursts.ts";
import { claims } from "./claims.ts";
import { burst, far, tokens } from "./compare.ts";
import { fleet, starved } from "./fleet.ts";
import { load, median, memoryKiB, watches, writes } from "./gauges.ts";
import { network } from "./network.ts";
import { Rig } from "./rig.ts";
import { sharing } from "./sharing.ts";
import { Workload } from "./workload.ts";

export type Row = [figure: string, value: string, target?: string];

export interface Settings {
  /** The path of a vcluster binary. */
  vcluster?: string;
  /** For the scenarios that give medians. */
  rounds: number;
}

/** 200 nodes and no pods, once the start is over. */
function idle(): Promise<Row[]> {
  return Rig.use(200, async (rig) => {
    await rig.startPodferry();
    await rig.mirrored();
    await sleep(30_000);
    return [["idle with 200 nodes", fixed(100 * (await load(rig.pids, 60)), "% of a core"), "under 2 %"]];
  });
}

/** 10,000 pods on 200 nodes, and then restarts with all of them in place. */
function scale(): Promise<Row[]> {
  const total = 10_000;
  return Rig.use(200, async (rig) => {
    await rig.startPodferry();
    const workload = await warmedUp(rig);
    const first = await timed(rig, BURST, () => workload.burst(BURST));
    const atFirst = rig.pids.map((pid) => memoryKiB([pid]));
    // In bursts of the same size, so that the memory is that of the pods in place, and not of a longer queue.
    for (let made = WARM_UP + BURST; made < total - BURST; made += BURST)
      await workload.burst(Math.min(BURST, total - BURST - made));
    const last = await timed(rig, BURST, () => workload.burst(BURST));
    const [ours = 0, nats = 0] = rig.pids.map(
      (pid, index) => ((memoryKiB([pid]) - (atFirst[index] ?? 0)) * 1.024) / (total - WARM_UP - BURST),
    );
    return [
      ["CPU a pod at 1,000", fixed(first.cpu, "ms")],
      [
        "CPU a pod at 10,000",
        `${fixed(last.cpu, "ms")} (${fixed(last.cpu / first.cpu, "times", 2)})`,
        "within 1.25 times",
      ],
      ["memory for each further pod", `${fixed(ours + nats, "KB")} (NATS ${fixed(nats)})`, "at most 20 KB"],
      await newPolicy(rig, workload),
      ...(await restart(rig, workload, "restart")),
      ...(await restart(rig, workload, "restart with NATS emptied", () => rig.stopNats())),
    ];
  });
}

async function untilQuiet(rig: Rig): Promise<void> {
  let recentLoad: number;
  do {
    recentLoad = await load(rig.pids, 2);
  } while (recentLoad > 0.08);
}

/** A change of a link's policy wakes every key, as an upgrade does. */
async function newPolicy(rig: Rig, workload: Workload): Promise<Row> {
  await untilQuiet(rig);
  rig.linkSettings = { pods: { placement: "direct", placementTimeout: "9m" } };
  rig.writeConfig();
  await waitFor("the keys are woken", async () => (await load(rig.pids, 0.5)) > 0.5);
  const waited = await workload.single();
  await untilQuiet(rig);
  return ["a new policy: a new pod is Ready after", fixed(waited / 1000, "s"), "before all is caught up"];
}

async function restart(rig: Rig, workload: Workload, name: string, meanwhile?: () => Promise<void>): Promise<Row[]> {
  // The one new pod: its creation and its status, in each cluster.
  const OWN_WRITES = 4;
  const clusters = [rig.tenant, rig.host.client];
  await rig.stopSyncer();
  await meanwhile?.();
  const before = await writes(clusters);
  const began = performance.now();
  await rig.startPodferry();
  const waited = await workload.single();
  await untilQuiet(rig);
  return [
    [`${name}: a new pod is Ready after`, fixed(waited / 1000, "s"), "before all is caught up"],
    [`${name}: all is caught up after`, fixed((performance.now() - began) / 1000 - 2, "s")],
    [`${name}: writes`, String((await writes(clusters)) - before - OWN_WRITES), "0"],
  ];
}

/** One link, and then twenty, on the same host. */
function twentyTenants(nodes: number, poolSize?: number): Promise<Row[]> {
  const count = 20;
  return Rig.use(nodes, async (rig) => {
    rig.poolSize = poolSize;
    await rig.startPodferry();
    const first = await warmedUp(rig);
    const alone = await timed(rig, BURST, () => first.burst(BURST));
    const watchesAlone = await watches(rig.host.client);

    while (rig.tenants.length < count) await rig.addTenant();
    rig.writeConfig();
    await rig.mirrored();
    const others = rig.tenants
      .slice(1)
      .map(({ client }, index) => new Workload(client, rig.nodesOf(index + 1), rig.lab.signal));
    await Promise.all(others.map((workload) => workload.single()));
    await sleep(25_000);
    const idleLoad = await load(rig.pids, 30);
    const all = [first, ...others];
    const together = await timed(rig, BURST, () =>
      Promise.all(all.map((workload) => workload.burst(BURST / count, 2))),
    );

    let bursting = true;
    const noise = first.burst(2 * BURST).finally(() => {
      bursting = false;
    });
    const waits: number[] = [];
    await sleep(1000);
    while (bursting) {
      waits.push(await (others[0] as Workload).single());
      await sleep(1000);
    }
    await noise;
    return [
      ["the host's watches, for 1 and 20 tenants", `${watchesAlone} and ${await watches(rig.host.client)}`, "the same"],
      [`idle with 20 tenants, and so ${count * (poolSize ?? nodes)} mirrors`, fixed(100 * idleLoad, "% of a core")],
      ["CPU a pod, 1 tenant", `${fixed(alone.cpu, "ms")} at ${fixed(alone.rate, "pods a second", 0)}`],
      [
        "CPU a pod, 20 tenants",
        `${fixed(together.cpu, "ms")} at ${fixed(together.rate, "pods a second", 0)} (${fixed(together.cpu / alone.cpu, "times", 2)})`,
        "within 1.25 times",
      ],
      [
        "a pod beside another tenant's burst of 2,000",
        `${fixed(median(waits) / 1000, "s", 2)}, at worst ${fixed(Math.max(...waits) / 1000, "s", 2)}`,
        "within 2 s",
      ],
    ];
  });
}

export const SCENARIOS: Record<string, (settings: Settings) => Promise<Row[]>> = {
  burst,
  tokens,
  far,
  idle,
  scale,
  tenants: () => twentyTenants(40),
  pools: () => twentyTenants(200, 10),
  claims,
  network,
  sharing,
  fleet,
  starved,
};
