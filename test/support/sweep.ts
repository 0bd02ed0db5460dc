import { DEFINITION, NAMESPACE, NODE, PERSISTENT_VOLUME, STORAGE_CLASS } from "../../shared/k8s/mod.ts";
import type { KubeClient } from "../../shared/kube/mod.ts";

/** Removes what a scene has in a shared cluster, which has its ID in a name or a label, and the pods in its namespaces. */
export async function sweep(cluster: KubeClient, id: string): Promise<void> {
  const options = { metadataOnly: true };
  const objects = await Promise.all(
    [NAMESPACE, NODE, DEFINITION, STORAGE_CLASS, PERSISTENT_VOLUME].map((kind) => cluster.list(kind, options)),
  );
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
