import { DEFINITION, NAMESPACE, NODE } from "../../shared/k8s/mod.ts";
import type { KubeClient } from "../../shared/kube/mod.ts";

/** Removes a scene's nodes, mirrors, namespaces, pods and definitions from a shared cluster. Their names or labels hold its ID. */
export async function sweep(cluster: KubeClient, id: string): Promise<void> {
  const options = { metadataOnly: true };
  const objects = await Promise.all([NAMESPACE, NODE, DEFINITION].map((kind) => cluster.list(kind, options)));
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
