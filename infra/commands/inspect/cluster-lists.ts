import { type Kind, type KubeObject, UnknownKindError } from "../../../shared/k8s/mod.ts";
import type { ListOptions } from "../../../shared/kube/mod.ts";
import { type Scope, withTimeout } from "./scope.ts";

/** The field selector for the pods that have not ended. */
export const UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed";

/** Lists each kind of each cluster once, however many links it is in. A kind that a cluster lacks has no objects. */
export class ClusterLists {
  readonly #scope: Scope;
  readonly #lists = new Map<string, Promise<KubeObject[]>>();

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  of<T extends KubeObject>(cluster: string, kind: Kind<T>, options: ListOptions = {}): Promise<T[]> {
    const key = JSON.stringify([cluster, kind, options]);
    const list = this.#lists.get(key) ?? this.#read(cluster, kind, options);
    this.#lists.set(key, list);
    return list as Promise<T[]>;
  }

  async #read(cluster: string, kind: Kind, options: ListOptions): Promise<KubeObject[]> {
    try {
      return await this.#scope.client(cluster).list(kind, { ...options, ...withTimeout() });
    } catch (error) {
      if (error instanceof UnknownKindError) return [];
      throw error;
    }
  }
}
