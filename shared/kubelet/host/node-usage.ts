import { NODE, POD } from "../../k8s/mod.ts";
import type { KubeClient } from "../../kube/mod.ts";
import { isLentWithoutWorkers, isWorker, type Link, mirrorName, ownerOf, selectsNode } from "../../policy/mod.ts";
import { LABEL } from "../../protocol/mod.ts";
import type { NodeCall } from "../protocol.ts";
import { Rejection } from "../rejection.ts";
import { ownContainers } from "./own-containers.ts";
import { type OwnPods, ownMetrics, ownSummary, type Summary } from "./own-usage.ts";

/** What a node's kubelet reports, as far as the tenant may see it. */
export async function nodeUsage(host: KubeClient, link: Link, call: NodeCall, signal: AbortSignal): Promise<string> {
  const { node } = call;
  const pods = await ownPods(host, link, node);
  // A node that has left the selector may still run the tenant's pods.
  if (pods.size === 0 && !(await isLent(host, link, node))) {
    throw new Rejection(404, `${link.host} lends no node ${node}`);
  }
  const read = <T>(path: string): Promise<T> => host.request("GET", `/api/v1/nodes/${node}/proxy/${path}`, { signal });
  if (call.is === "metrics") return ownMetrics(await read<string>("metrics/resource"), pods);
  const summary = await read<Summary>(`stats/summary?only_cpu_and_memory=${call.onlyCpuAndMemory}`);
  return JSON.stringify(ownSummary(summary, pods, mirrorName(link, node)));
}

async function ownPods(host: KubeClient, { tenant }: Link, node: string): Promise<OwnPods> {
  const query = { labelSelector: `${LABEL.tenant}=${tenant}`, fieldSelector: `spec.nodeName=${node}` };
  const pods: OwnPods = new Map();
  for (const pod of await host.list(POD, query)) {
    const { namespace, name, labels } = pod.metadata;
    const owner = ownerOf(pod);
    const uid = labels?.[LABEL.tenantUid];
    if (!owner || !uid) continue;
    pods.set(`${namespace}/${name}`, { namespace: owner.namespace, uid, containers: ownContainers(pod) });
  }
  return pods;
}

async function isLent(host: KubeClient, link: Link, name: string): Promise<boolean> {
  const node = await host.get(NODE, { name }, { metadataOnly: true });
  if (!node) return false;
  if (!isLentWithoutWorkers(link, node)) return selectsNode(link, node);
  return !(await host.list(NODE, { metadataOnly: true })).some(isWorker);
}
