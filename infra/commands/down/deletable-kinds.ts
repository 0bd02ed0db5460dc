import { messageOf } from "../../../shared/diagnostics/mod.ts";
import type { Kind } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";

interface GroupList {
  groups: { preferredVersion: { groupVersion: string } }[];
}

interface ResourceList {
  resources: { name: string; kind: string; namespaced: boolean; verbs: string[] }[];
}

/** Every kind that the cluster can list and delete. A group that does not answer is reported and left out. */
export async function deletableKinds(
  cluster: KubeClient,
  warn: (line: string) => void,
): Promise<{ kind: Kind; namespaced: boolean }[]> {
  const { groups } = await cluster.request<GroupList>("GET", "/apis");
  const kindsOf = async (apiVersion: string) => {
    const path = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
    const { resources } = await cluster.request<ResourceList>("GET", path).catch((error): ResourceList => {
      if (apiVersion === "v1") throw error;
      warn(`Not looking at ${apiVersion} in ${cluster.name}: ${messageOf(error)}`);
      return { resources: [] };
    });
    return resources
      .filter(({ name, verbs }) => !name.includes("/") && verbs.includes("list") && verbs.includes("delete"))
      .map(({ kind, namespaced }) => ({ kind: { apiVersion, kind }, namespaced }));
  };
  const versions = ["v1", ...groups.map(({ preferredVersion }) => preferredVersion.groupVersion)];
  return (await Promise.all(versions.map(kindsOf))).flat();
}
