import type { Cluster } from "../../infra/lab/mod.ts";
import type { Scene, SceneOptions } from "../support/mod.ts";
import { Rig } from "./rig.ts";

/** Two replicas, on clusters of their own unless the tests were given some that run already. */
export async function openFullRig(
  scene: (options: SceneOptions) => Promise<Scene>,
  ownCluster: () => Promise<Cluster>,
): Promise<Rig> {
  const given = process.env.PODFERRY_TEST_KUBECONFIGS;
  const clusters = given ? undefined : { tenant: await ownCluster(), host: await ownCluster() };
  return Rig.open(await scene({ clusters }), { replicas: 2, clusters });
}
