import { type Kind, type KubeObject, UnknownKindError } from "../../../shared/k8s/mod.ts";
import type { ListOptions } from "../../../shared/kube/mod.ts";
import { type Scope, withTimeout } from "../inspect/mod.ts";

/** Lists each kind of each tenant once, however many links it has. A kind that a tenant lacks has no objects. */
export class TenantLists {
  readonly #scope: Scope;
  readonly #lists = new Map<string, Promise<KubeObject[]>>();

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  of<T extends KubeObject>(tenant: string, kind: Kind<T>, options: ListOptions = {}): Promise<T[]> {
    const key = JSON.stringify([tenant, kind, options]);
    const list = this.#lists.get(key) ?? this.#read(tenant, kind, options);
    this.#lists.set(key, list);
    return list as Promise<T[]>;
  }

  async #read(tenant: string, kind: Kind, options: ListOptions): Promise<KubeObject[]> {
    try {
      return await this.#scope.client(tenant).list(kind, { ...options, ...withTimeout() });
    } catch (error) {
      if (error instanceof UnknownKindError) return [];
      throw error;
    }
  }
}
