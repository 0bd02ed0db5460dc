import { BaseSequencer, type TestSpecification } from "vitest/node";

/** The files that take longest. Vitest knows durations only from an earlier run, which a fresh clone has not had. */
const LONGEST = [
  "test/functions/scale-to-zero.test.ts",
  "test/faults/quick.test.ts",
  "test/fleet/loss.test.ts",
  "test/neighbours/room.test.ts",
  "test/fleet/claims.test.ts",
  "test/lab/command.test.ts",
  "test/fleet/accounts.test.ts",
  "test/fleet/nats-cluster.test.ts",
  "test/faults/catch-up.test.ts",
  "test/simulation/simulation.test.ts",
];

/** Starts the long files first, so that no worker is left to finish one alone. */
export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const sorted = await super.sort(files);
    const isLong = ({ moduleId }: TestSpecification) => LONGEST.some((file) => moduleId.endsWith(file));
    return [...sorted.filter(isLong), ...sorted.filter((file) => !isLong(file))];
  }
}
