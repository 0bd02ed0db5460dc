import { NODE, type Node } from "../k8s/mod.ts";
import { isWorker, type LinkConfig, lends } from "../policy/mod.ts";
import type { Reader } from "./contract.ts";

/** Whether the link lends this host node now. Only a function on the host's side can tell. */
export async function isLent(node: Node, link: LinkConfig, host: Reader): Promise<boolean> {
  const answer = lends(link, node);
  if (typeof answer === "boolean") return answer;
  return (await host.list(NODE, { where: isWorker, limit: 1 })).length === 0;
}
