import { expect } from "vitest";
import { type Result, ROOT, test, type Workspace } from "../support/mod.ts";
import { WITHOUT } from "./guards.ts";

// In a process of its own: it takes over the timers, and a bundle runs it several times as fast as a test runner does.
function simulate(workspace: Workspace, ...flags: string[]): Promise<Result> {
  return workspace.run(process.execPath, [`${ROOT}/infra/scripts/run.mjs`, "test/simulation/main.ts", ...flags]).exited;
}

test.sequential("1,000 schedules keep every invariant", { timeout: 600_000 }, async ({ workspace }) => {
  const half = async (seed: string): Promise<void> => {
    const { stdout, code } = await simulate(workspace, "--seed", seed, "--count", "500");
    expect(stdout).toBe(`500 schedules from seed ${seed} keep every invariant.\n`);
    expect(code).toBe(0);
  };
  await Promise.all([half("1"), half("501")]);
});

for (const guard of Object.keys(WITHOUT)) {
  test(`without the ${guard}, a schedule fails`, { timeout: 600_000 }, async ({ workspace }) => {
    const { stdout, code } = await simulate(workspace, "--count", "5000", "--without", guard);
    expect(stdout).toMatch(/^Seed \d+ breaks ".+\nRepeat it with: .+\nShrunk from \d+ actions to \d+/);
    expect(code).toBe(1);
  });
}
