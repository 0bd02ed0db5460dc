import {
  type Kind,
  type KubeObject,
  NAMESPACE,
  type Namespace,
  POD,
  type Pod,
  parseKey,
  sameKind,
} from "../../k8s/mod.ts";
import { type ObjectSet, setKindOf } from "../../protocol/mod.ts";
import { coversNamespace } from "../forwarding.ts";
import { isApiServerService } from "../names.ts";
import { Demands, nodesOf } from "./demands.ts";
import type { Index, IndexedCluster } from "./index.ts";
import { Members } from "./members.ts";

/**
 * A set, such as a ServiceSet, for each namespace that a link covers or has pods in. It has one version for all of the
 * namespace's objects of a kind, and the names of the last few that changed. Their contents go by the relay.
 */
export class SetIndex implements Index {
  readonly kind: Kind;
  readonly sources: Kind[];
  readonly link: string;
  readonly #memberKind: Kind;
  readonly #cluster: IndexedCluster;
  readonly #demands: Demands;
  /** The namespaces within the link's `pods.namespaces`. */
  readonly #covered = new Set<string>();
  /** By namespace. */
  readonly #members = new Map<string, Members>();

  constructor(memberKind: Kind, link: string, cluster: IndexedCluster) {
    this.kind = setKindOf(memberKind);
    this.sources = [NAMESPACE, POD, memberKind];
    this.link = link;
    this.#memberKind = memberKind;
    this.#cluster = cluster;
    this.#demands = new Demands(link, cluster, ({ metadata }) => new Map([[metadata.namespace ?? "", []]]));
  }

  update(kind: Kind, key: string, object: KubeObject | undefined): string[] {
    if (sameKind(kind, POD)) return this.#demands.update(key, object as Pod | undefined);
    if (sameKind(kind, NAMESPACE)) return this.#cover(key, object);
    if (isApiServerService(kind, key)) return [];
    const { namespace = "", name } = parseKey(key);
    const members = this.#members.get(namespace) ?? new Members();
    const hasSet = this.#hasSet(namespace);
    members.update(name, object?.metadata.resourceVersion, hasSet && this.#cluster.listed(kind) !== undefined);
    if (members.version) this.#members.set(namespace, members);
    else this.#members.delete(namespace);
    return hasSet ? [namespace] : [];
  }

  keys(): string[] {
    return [...this.#demands.keys(), ...this.#covered];
  }

  get(name: string): ObjectSet | undefined | "unknown" {
    if (!this.#demands.isDue(name)) return "unknown";
    if (!this.#hasSet(name)) return undefined;
    if (!this.#cluster.listed(this.#memberKind)) return "unknown";
    const { version, changes } = this.#members.get(name) ?? {};
    const demand = this.#demands.get(name);
    const fields = demand ? { version, ...nodesOf(demand) } : { idle: { version } };
    return { ...this.kind, metadata: { name }, ...fields, changes };
  }

  #hasSet(namespace: string): boolean {
    return this.#demands.get(namespace) !== undefined || this.#covered.has(namespace);
  }

  #cover(name: string, namespace: Namespace | undefined): string[] {
    const link = this.#cluster.links("tenant").find((each) => each.name === this.link);
    const isCovered = link !== undefined && namespace !== undefined && coversNamespace(link, namespace);
    if (isCovered === this.#covered.has(name)) return [];
    if (isCovered) this.#covered.add(name);
    else this.#covered.delete(name);
    return [name];
  }
}
