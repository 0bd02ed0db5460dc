import { NODE, type Node } from "../k8s/mod.ts";
import { isLentWithoutWorkers, isWorker, type LinkConfig, selectsNode } from "../policy/mod.ts";
import type { Reader } from "./contract.ts";

/** Whether the link lends this host node now. Only a function on the host's side can tell. */
export async function isLent(node: Node, link: LinkConfig, host: Reader): Promise<boolean> {
  if (!isLentWithoutWorkers(link, node)) return selectsNode(link, node);
  return (await host.list(NODE, { where: isWorker, limit: 1 })).length === 0;
}
