import type { TestProject } from "vitest/node";
import { Lab } from "../../infra/lab/mod.ts";
import { runToEnd } from "../../infra/programs/mod.ts";
import { ROOT } from "./root.ts";

export type Role = "tenant" | "host" | "spare";

declare module "vitest" {
  export interface ProvidedContext {
    kubeconfigs: Record<Role, string>;
    programs: { kubectl: string; nats: string };
  }
}

/** Builds podferry, and starts the clusters that all tests share. */
export default async function setUp(project: TestProject): Promise<() => Promise<void>> {
  const build = async () => void (await runToEnd(process.execPath, ["infra/scripts/build.mjs"], { cwd: ROOT }));
  project.onTestsRerun(build);
  const lab = new Lab({ progress: console.error });
  try {
    await build();
    project.provide("programs", { kubectl: await lab.program("kubectl"), nats: await lab.program("nats-server") });
    const [tenant, host, spare] = await Promise.all([lab.cluster("tenant"), lab.cluster("host"), lab.cluster("spare")]);
    project.provide("kubeconfigs", { tenant: tenant.kubeconfig, host: host.kubeconfig, spare: spare.kubeconfig });
  } catch (error) {
    await lab.close();
    throw error;
  }
  return async () => {
    if (lab.signal.aborted) console.error(lab.signal.reason);
    await lab.close();
  };
}
