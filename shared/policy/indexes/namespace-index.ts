import { type Kind, type KubeObject, NAMESPACE, POD, type Pod, sameKind } from "../../k8s/mod.ts";
import { MOST_LISTED_NAMESPACES, NAMESPACE_LIST, type NamespaceList } from "../../protocol/mod.ts";
import { coversNamespace } from "../forwarding.ts";
import type { LinkConfig } from "../link.ts";
import { Demands } from "./demands.ts";
import type { Index, IndexedCluster } from "./index.ts";

/** One list of a link's namespaces, so that a host need not read each of them to write the tenant's Corefile. */
export class NamespaceIndex implements Index {
  readonly kind = NAMESPACE_LIST;
  readonly sources = [NAMESPACE, POD];
  readonly link: string;
  readonly #tenant: string;
  readonly #cluster: IndexedCluster;
  /** Pods run on in a namespace that has left `pods.namespaces`, and still need its names. */
  readonly #demands: Demands;
  readonly #namespaces = new Map<string, { createdAt: number; isCovered: boolean }>();

  constructor({ name, tenant }: LinkConfig, cluster: IndexedCluster) {
    this.link = name;
    this.#tenant = tenant;
    this.#cluster = cluster;
    this.#demands = new Demands(name, cluster, ({ metadata }) => new Map([[metadata.namespace ?? "", []]]));
  }

  update(kind: Kind, key: string, object: KubeObject | undefined): string[] {
    const link = this.#cluster.links("tenant").find(({ name }) => name === this.link);
    if (sameKind(kind, POD)) {
      const changed = this.#demands.update(key, link?.pods.namespaces && (object as Pod | undefined));
      return changed.some((name) => !this.#namespaces.get(name)?.isCovered) ? this.keys() : [];
    }
    const wasListed = this.#isListed(key);
    if (link && object) {
      const createdAt = Date.parse(object.metadata.creationTimestamp ?? "") || 0;
      this.#namespaces.set(key, { createdAt, isCovered: coversNamespace(link, object) });
    } else {
      this.#namespaces.delete(key);
    }
    return wasListed === this.#isListed(key) ? [] : this.keys();
  }

  keys(): string[] {
    return [this.#tenant];
  }

  get(name: string): NamespaceList | "unknown" {
    if (!this.sources.every((kind) => this.#cluster.listed(kind))) return "unknown";
    const listed = [...this.#namespaces].filter(([each]) => this.#isListed(each));
    listed.sort(
      ([oneName, one], [otherName, other]) => one.createdAt - other.createdAt || (oneName < otherName ? -1 : 1),
    );
    const names = listed.slice(0, MOST_LISTED_NAMESPACES).map(([each]) => each);
    return { ...NAMESPACE_LIST, metadata: { name }, names };
  }

  #isListed(name: string): boolean {
    const namespace = this.#namespaces.get(name);
    return namespace !== undefined && (namespace.isCovered || this.#demands.get(name) !== undefined);
  }
}
