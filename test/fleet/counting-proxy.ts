import type { Scene, SceneCluster } from "../support/mod.ts";
import { type CountingProxy, proxyBefore } from "../support/proxy-before.ts";

/** Stands before a shared cluster, whose own metrics count other tests' requests too. It acts as the user given. */
export function countingProxy(
  scene: Scene,
  cluster: SceneCluster,
  as = `podferry-${scene.id}`,
): Promise<CountingProxy> {
  return proxyBefore(cluster, (text) => scene.workspace.write(`counted-${as}.kubeconfig`, text), as);
}
