import type { TestProject } from "vitest/node";
import { Lab } from "../../infra/lab/mod.ts";
import { runToEnd } from "../../infra/programs/mod.ts";
import { ROOT } from "./root.ts";

const ROLES = ["tenant", "host", "spare"] as const;

export type Role = (typeof ROLES)[number];

declare module "vitest" {
  export interface ProvidedContext {
    kubeconfigs: Record<Role, string>;
    programs: { kubectl: string; nats: string };
  }
}

/**
 * Builds podferry, and starts the clusters that all tests share. `$PODFERRY_TEST_KUBECONFIGS` may name three
 * throw-away clusters that already run, separated by commas. `$PODFERRY_TEST_VERSIONS` may name their Kubernetes
 * releases in the same way: the tenant's, the host's, and the spare one's.
 */
export default async function setUp(project: TestProject): Promise<() => Promise<void>> {
  const build = async (): Promise<void> => {
    await runToEnd(process.execPath, ["infra/scripts/build.mjs"], { cwd: ROOT });
  };
  project.onTestsRerun(build);
  // Every Go server that the tests start inherits these. They trade memory for the CPU that collecting it takes.
  process.env.GOGC ??= "400";
  process.env.GOMEMLIMIT ??= "768MiB";
  const lab = new Lab({ progress: console.error });
  try {
    await build();
    project.provide("programs", { kubectl: await lab.program("kubectl"), nats: await lab.program("nats-server") });
    const running = process.env.PODFERRY_TEST_KUBECONFIGS?.split(",") ?? [];
    const versions = process.env.PODFERRY_TEST_VERSIONS?.split(",") ?? [];
    const [tenant, host, spare] = await Promise.all(
      ROLES.map(
        async (role, index) => running[index] || (await lab.cluster(role, { version: versions[index] })).kubeconfig,
      ),
    );
    project.provide("kubeconfigs", { tenant, host, spare });
  } catch (error) {
    await lab.close();
    throw error;
  }
  return async () => {
    if (lab.signal.aborted) console.error(lab.signal.reason);
    await lab.close();
  };
}
