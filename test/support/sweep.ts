import { NAMESPACE, NODE } from "../../shared/k8s/mod.ts";
import type { KubeClient } from "../../shared/kube/mod.ts";

/** Removes a scene's nodes, mirrors, namespaces and pods from a shared cluster. All their names hold its ID. */
export async function sweep(cluster: KubeClient, id: string): Promise<void> {
  const options = { metadataOnly: true };
  const objects = await Promise.all([cluster.list(NAMESPACE, options), cluster.list(NODE, options)]);
  for (const object of objects.flat()) {
    const { name, labels = {}, deletionTimestamp } = object.metadata;
    if (![name, ...Object.values(labels)].some((word) => word.includes(id))) continue;
    if (!deletionTimestamp) await cluster.delete(object);
    // No node is left to finish these deletions.
    if (object.kind === NAMESPACE.kind) {
      await cluster.request("DELETE", `/api/v1/namespaces/${name}/pods`, {
        body: { gracePeriodSeconds: 0 },
        discard: true,
      });
    }
  }
}
