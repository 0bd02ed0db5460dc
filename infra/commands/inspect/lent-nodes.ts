import { NODE, type Node } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import { isLentWithoutWorkers, isWorker, type LinkConfig, selectsNode } from "../../../shared/policy/mod.ts";
import { withTimeout } from "./scope.ts";

export async function lentNodesOf(host: KubeClient, link: LinkConfig): Promise<Node[]> {
  const nodes = await host.list(NODE, withTimeout());
  const hasWorkers = nodes.some(isWorker);
  return nodes.filter((node) => selectsNode(link, node) || (!hasWorkers && isLentWithoutWorkers(link, node)));
}
