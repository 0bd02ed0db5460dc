import { hasStatus, type Kind, UnknownKindError } from "../k8s/mod.ts";
import { groupPath } from "./paths.ts";

/** How a kind appears in URLs. */
export interface Resource {
  plural: string;
  namespaced: boolean;
}

interface ResourceList {
  resources?: { name: string; kind: string; namespaced: boolean }[];
}

const BUILT_IN = new Map<string, Resource>([
  ["v1/ConfigMap", { plural: "configmaps", namespaced: true }],
  ["v1/Event", { plural: "events", namespaced: true }],
  ["v1/Namespace", { plural: "namespaces", namespaced: false }],
  ["v1/Node", { plural: "nodes", namespaced: false }],
  ["v1/Pod", { plural: "pods", namespaced: true }],
  ["v1/Secret", { plural: "secrets", namespaced: true }],
  ["v1/Service", { plural: "services", namespaced: true }],
  ["v1/ServiceAccount", { plural: "serviceaccounts", namespaced: true }],
  ["coordination.k8s.io/v1/Lease", { plural: "leases", namespaced: true }],
]);

type Fetch = (path: string, signal?: AbortSignal) => Promise<ResourceList>;

/** The resources of one cluster. A miss is never remembered, because a CRD may be installed at any time. */
export class Resources {
  readonly #cluster: string;
  readonly #fetch: Fetch;
  readonly #discovered = new Map<string, Resource>();

  constructor(cluster: string, fetch: Fetch) {
    this.#cluster = cluster;
    this.#fetch = fetch;
  }

  find(kind: Kind, signal?: AbortSignal): Resource | Promise<Resource> {
    const key = keyOfKind(kind);
    return BUILT_IN.get(key) ?? this.#discovered.get(key) ?? this.#discover(kind, signal);
  }

  /** A CRD that is removed may return under another plural or scope. */
  forget(kind: Kind): void {
    this.#discovered.delete(keyOfKind(kind));
  }

  async #discover(kind: Kind, signal?: AbortSignal): Promise<Resource> {
    const { resources } = await this.#fetch(groupPath(kind.apiVersion), signal).catch((error): ResourceList => {
      if (hasStatus(error, 404)) return {};
      throw error;
    });
    const found = resources?.find((resource) => resource.kind === kind.kind && !resource.name.includes("/"));
    if (!found) throw new UnknownKindError(this.#cluster, kind);
    const resource = { plural: found.name, namespaced: found.namespaced };
    this.#discovered.set(keyOfKind(kind), resource);
    return resource;
  }
}

function keyOfKind({ apiVersion, kind }: Kind): string {
  return `${apiVersion}/${kind}`;
}
