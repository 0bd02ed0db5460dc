import type { LinkObject } from "../../../shared/config/links/mod.ts";
import type { ClusterConfig } from "../../../shared/config/mod.ts";
import { KubeClient } from "../../../shared/kube/mod.ts";
import { withTimeout } from "../inspect/scope.ts";

/**
 * Connects to a Link's tenant, or throws why it may not be cleared. Only the cluster that was served under the Link's
 * name may be, since another one's mirrors are another link's.
 */
export async function connectToServed({ status }: LinkObject, tenant: ClusterConfig): Promise<KubeClient> {
  const client = KubeClient.connect(tenant);
  try {
    if ((await client.id(withTimeout().signal)) === status?.clusterId) return client;
    throw new Error("its kubeconfig leads to a cluster that it has not served");
  } catch (error) {
    client.close();
    throw error;
  }
}
