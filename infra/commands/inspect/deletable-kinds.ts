import { groupOf, hasStatus, type Kind } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";

interface GroupList {
  groups: { versions: { groupVersion: string }[] }[];
}

interface ResourceList {
  resources: { name: string; kind: string; namespaced: boolean; verbs: string[] }[];
}

export interface ServedKind {
  kind: Kind;
  plural: string;
  namespaced: boolean;
}

export interface DiscoveryOptions {
  /** Told of each part of the API that does not answer, and so is left out. */
  onFailure(what: string, error: unknown): void;
  signal?: AbortSignal;
}

/** Every kind that the cluster can list and delete, in the most preferred version that has it. */
export async function deletableKinds(
  cluster: KubeClient,
  { onFailure, signal }: DiscoveryOptions,
): Promise<ServedKind[]> {
  const { groups } = await cluster.request<GroupList>("GET", "/apis", { signal });
  const kindsOf = async (apiVersion: string): Promise<ServedKind[]> => {
    const path = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
    const { resources } = await cluster.request<ResourceList>("GET", path, { signal }).catch((error): ResourceList => {
      if (apiVersion === "v1") throw error;
      if (!hasStatus(error, 404)) onFailure(apiVersion, error);
      return { resources: [] };
    });
    return resources
      .filter(({ name, verbs }) => !name.includes("/") && verbs.includes("list") && verbs.includes("delete"))
      .map(({ name, kind, namespaced }) => ({ kind: { apiVersion, kind }, plural: name, namespaced }));
  };
  const apiVersions = ["v1", ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion))];
  const byResource = new Map<string, ServedKind>();
  for (const served of (await Promise.all(apiVersions.map(kindsOf))).flat()) {
    const resource = `${served.plural}.${groupOf(served.kind)}`;
    if (!byResource.has(resource)) byResource.set(resource, served);
  }
  return [...byResource.values()];
}
