import { expect } from "vitest";
import { type Result, ROOT, test, type Workspace } from "../support/mod.ts";
import { GUARDS, type Guard } from "./guards.ts";
import { type Schedule, scheduleOf } from "./schedule.ts";
import { simulate } from "./simulation.ts";

const SCHEDULES = 500;

// A bundle plays many schedules several times as fast as a test runner does.
function runCommand(workspace: Workspace, ...flags: string[]): Promise<Result> {
  return workspace.run(process.execPath, [`${ROOT}/infra/scripts/run.mjs`, "test/simulation/main.ts", ...flags]).exited;
}

test.sequential(`${SCHEDULES} schedules keep every invariant`, { timeout: 300_000 }, async ({ workspace }) => {
  const { stdout, code } = await runCommand(workspace, "--count", String(SCHEDULES), "--jobs", "1");
  expect(stdout).toBe(`${SCHEDULES} schedules from seed 1 keep every invariant.\n`);
  expect(code).toBe(0);
});

test.sequential("the command fails with a seed and its shrunk schedule", async ({ workspace }) => {
  const { stdout, code } = await runCommand(workspace, "--without", "relay for each link", "--jobs", "2");
  expect(stdout).toMatch(/^Seed \d+ breaks ".+\nRepeat it with: .+\nShrunk from \d+ actions to \d+/);
  expect(code).toBe(1);
});

/** Each has shown a fault that the first schedules do not. */
const TELLING_SEEDS = {
  "a host pod that only a conflict has shown is made again if it vanishes unseen": 3517,
};

for (const [name, seed] of Object.entries(TELLING_SEEDS)) {
  test.sequential(name, async () => expect(await simulate(scheduleOf(seed))).toBeUndefined());
}

// A simulation takes over the process's timers, so no two of these may run at once.
for (const without of Object.keys(GUARDS) as Guard[]) {
  const { seed, breaks } = GUARDS[without];
  test.sequential(`without the ${without}, a schedule breaks "${breaks}"`, async () => {
    const schedule = scheduleOf(seed, GUARDS[without]);
    const advice =
      `Seed ${seed} no longer fails in this way: any change in the order of requests moves a race to other seeds. ` +
      `Run \`npm run simulate -- --without "${without}"\`, and put the seed and the invariant that it prints in test/simulation/guards.ts`;
    expect((await simulate(schedule, { without }))?.invariant, advice).toBe(breaks);
    expect(await simulate(schedule), "with the guard").toBeUndefined();
  });
}

test.sequential("a pod is woken by its ConfigMap's receipt, and starts seconds later if that news is lost", async () => {
  expect(await longestWait({ loss: 0 })).toBeLessThan(1000);
  expect(await longestWait({ loss: 1 })).toBeGreaterThan(5000);
});

/** With some seeds the receipt is there before the pod looks for it. */
async function longestWait({ loss }: { loss: number }): Promise<number> {
  const waits: number[] = [];
  for (let seed = 1; seed <= 8; seed++) waits.push((await msUntilHostPod(seed, loss)) ?? Number.NaN);
  return Math.max(...waits);
}

async function msUntilHostPod(seed: number, loss: number): Promise<number | undefined> {
  const schedule: Schedule = {
    seed,
    features: { links: 1, pods: true, widgets: false },
    turbulence: 0,
    loss,
    actions: [{ atMs: 0, does: "create pod", link: 0, which: 1, forMs: 0 }],
  };
  let madeAt: number | undefined;
  const trace = (line: string, atMs: number): void => {
    if (line.includes("podferry: changed Pod pod-1 (host-")) madeAt ??= atMs;
  };
  expect(await simulate(schedule, { trace })).toBeUndefined();
  return madeAt;
}
