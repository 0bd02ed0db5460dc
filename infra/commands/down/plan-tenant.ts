import { isFinished, NODE, POD } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import { LABEL } from "../../../shared/protocol/mod.ts";
import { counted } from "../terminal/mod.ts";
import type { PlanItem } from "./plan-item.ts";

/** A host's mirrors. Kubernetes removes their leases and their pods once they are gone. */
export async function planTenant(cluster: KubeClient, host: string): Promise<PlanItem[]> {
  const mirrors = await cluster.list(NODE, { labelSelector: `${LABEL.host}=${host}`, metadataOnly: true });
  const pods = mirrors.length > 0 ? await cluster.list(POD) : [];
  return mirrors.map((object) => {
    const { length } = pods.filter((pod) => pod.spec.nodeName === object.metadata.name && !isFinished(pod));
    return { cluster, object, note: length > 0 ? `which ends ${counted(length, "pod")}` : undefined };
  });
}
