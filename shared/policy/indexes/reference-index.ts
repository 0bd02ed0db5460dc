import type { Publisher } from "../../bridge/publisher.ts";
import { type Item, Store } from "../../bridge/store.ts";
import { type Kind, type KubeObject, keyOf, parseKey, SERVICE } from "../../k8s/mod.ts";
import {
  CONFIG_USES,
  digest,
  type Lane,
  MOST_NEED_NODES,
  type Need,
  REFERENCE,
  type Reference,
  SERVICE_SET,
  type ServiceSet,
} from "../../protocol/mod.ts";
import type { LinkConfig } from "../link.ts";
import { CONFIG_KINDS, parseReferenceName, referenceName } from "../references.ts";
import { type ForwardedPod, needsOf, type PodNeeds, type Variant, type VariantUse } from "./pod-references.ts";

/** The tenant's objects of a kind, once they have all been listed. */
type ItemsOf = (kind: Kind) => Map<string, Item> | undefined;

/** The pods that have one need, counted. */
interface Demand {
  pods: number;
  /** Those that are yet to start. */
  waiting: number;
  onCordoned: number;
  uses: Map<VariantUse, number>;
  /** It only grows, so that pods which come and go do not change the need. */
  nodes: Set<string>;
}

/**
 * Tells one link what its pods need of the tenant: a Reference for each ConfigMap and Secret that they name, and a
 * ServiceSet for each namespace that they are or may be in. Both hold only versions; the contents go by the relay.
 */
export class Needs {
  readonly stores: [Store<Reference>, Store<ServiceSet>];
  readonly #lane: Lane;
  readonly #publishers: Map<string, Publisher>;
  readonly #itemsOf: ItemsOf;
  readonly #byPod = new Map<string, PodNeeds>();
  /** By a Reference's key, or a namespace. */
  readonly #demands = new Map<string, Demand>();
  /** The namespaces within the link's `pods.namespaces`. */
  readonly #covered = new Set<string>();
  #knowsAllPods = false;

  constructor(lane: Lane, publishers: Map<string, Publisher>, itemsOf: ItemsOf) {
    const placesOf = (object: KubeObject) => [{ lane, object }];
    this.stores = [
      new Store<Reference>({ kind: REFERENCE, publishers, placesOf }),
      new Store<ServiceSet>({ kind: SERVICE_SET, publishers, placesOf }),
    ];
    this.#lane = lane;
    this.#publishers = publishers;
    this.#itemsOf = itemsOf;
  }

  /** `forwarded` is unset unless the link forwards the pod and it is unfinished. */
  track(key: string, forwarded: ForwardedPod | undefined, link: LinkConfig): void {
    const before = this.#byPod.get(key);
    const now = forwarded && needsOf(forwarded, link);
    if (now) this.#byPod.set(key, now);
    else this.#byPod.delete(key);
    const needs = new Set([now, before].flatMap((each) => [...(each?.uses.keys() ?? [])]));
    for (const need of needs) {
      const told = this.#summary(need);
      if (now) this.#count(need, now, 1);
      if (before) this.#count(need, before, -1);
      if (this.#summary(need) !== told) this.#publish(need);
    }
  }

  cover(namespace: string, isCovered: boolean): void {
    if (isCovered === this.#covered.has(namespace)) return;
    if (isCovered) this.#covered.add(namespace);
    else this.#covered.delete(namespace);
    this.#publish(namespace);
  }

  /** One of the tenant's ConfigMaps, Secrets or Services has changed. */
  touch({ kind }: Kind, key: string): void {
    const { namespace = "", name } = parseKey(key);
    const need =
      kind === "ConfigMap" || kind === "Secret" ? keyOf({ namespace, name: referenceName({ kind, name }) }) : namespace;
    if (this.#demands.has(need) || this.#covered.has(need)) this.#publish(need);
  }

  /** Publishes the needs whose kinds are listed, so that a list that fails holds up only the pods that need it. */
  start(): void {
    for (const need of this.#demands.keys()) this.#publish(need);
  }

  /** All the pods are listed, and only from now on can a need be known to have ended. */
  complete(): void {
    this.#knowsAllPods = true;
    const published = this.stores.flatMap(({ items }) => [...items.keys()]);
    for (const need of new Set([...published, ...this.#demands.keys(), ...this.#covered])) this.#publish(need);
    const publisher = this.#publishers.get(this.#lane.id);
    const [references, serviceSets] = this.stores;
    if (Object.values(CONFIG_KINDS).every(this.#itemsOf)) references.complete(publisher ? [publisher] : []);
    if (this.#itemsOf(SERVICE)) serviceSets.complete(publisher ? [publisher] : []);
  }

  #count(need: string, { node, hasStarted, runsOnCordoned, uses }: PodNeeds, step: 1 | -1): void {
    const own = uses.get(need);
    if (!own) return;
    const demand = this.#demands.get(need) ?? { pods: 0, waiting: 0, onCordoned: 0, uses: new Map(), nodes: new Set() };
    demand.pods += step;
    if (!hasStarted) demand.waiting += step;
    if (runsOnCordoned) demand.onCordoned += step;
    for (const use of own) demand.uses.set(use, (demand.uses.get(use) ?? 0) + step);
    if (node && demand.nodes.size < MOST_NEED_NODES) demand.nodes.add(node);
    if (demand.pods > 0) this.#demands.set(need, demand);
    else this.#demands.delete(need);
  }

  /** All of a demand that bears on what is published. */
  #summary(need: string): string | undefined {
    const demand = this.#demands.get(need);
    return demand && JSON.stringify([this.#isDue(demand), nodesOf(demand), usesOf(demand)]);
  }

  /** A need of running pods alone waits for the whole list, so that a new leader does not publish it step by step. */
  #isDue(demand: Demand | undefined): boolean {
    return this.#knowsAllPods || Boolean(demand?.waiting);
  }

  #publish(need: string): void {
    const demand = this.#demands.get(need);
    if (!this.#isDue(demand)) return;
    if (parseKey(need).namespace) this.#publishReference(need, demand);
    else this.#publishServiceSet(need, demand);
  }

  #publishReference(key: string, demand: Demand | undefined): void {
    const [references] = this.stores;
    if (!demand) return void references.remove(key);
    const metadata = parseKey(key);
    const { kind, name } = parseReferenceName(metadata.name);
    const configs = this.#itemsOf(CONFIG_KINDS[kind]);
    if (!configs) return;
    references.set({
      ...REFERENCE,
      metadata,
      version: configs.get(keyOf({ ...metadata, name }))?.version,
      ...nodesOf(demand),
      uses: usesOf(demand),
      partial: this.#knowsAllPods ? undefined : true,
    });
  }

  #publishServiceSet(name: string, demand: Demand | undefined): void {
    const [, serviceSets] = this.stores;
    if (!demand && !this.#covered.has(name)) return void serviceSets.remove(name);
    const services = this.#itemsOf(SERVICE);
    if (!services) return;
    const version = versionOf(services, name);
    const fields = demand ? { version, ...nodesOf(demand) } : { idle: { version } };
    serviceSets.set({ ...SERVICE_SET, metadata: { name }, ...fields });
  }
}

function nodesOf({ nodes, onCordoned }: Demand): Pick<Need, "nodes" | "runsOnCordoned"> {
  return { nodes: [...nodes].sort(), runsOnCordoned: onCordoned > 0 || undefined };
}

function usesOf({ uses }: Demand): Reference["uses"] {
  const within = (variant: Variant) => CONFIG_USES.filter((use) => uses.get(`${variant} ${use}`));
  return { unpatched: within("unpatched"), patched: within("patched") };
}

function versionOf(services: Map<string, Item>, namespace: string): string | undefined {
  const versions: (string | undefined)[] = [];
  for (const [key, item] of services) {
    if (item.namespace === namespace && key !== "default/kubernetes") versions.push(item.version);
  }
  return versions.length > 0 ? digest(versions.sort().join(), 12) : undefined;
}
