import {
  EVENT,
  isAmong,
  isFinished,
  isKind,
  isTerminating,
  type Kind,
  type KubeObject,
  NAMESPACE,
  type Namespace,
  NODE,
  type Node,
  POD,
  type Pod,
  sameJson,
  sameKind,
} from "../k8s/mod.ts";
import { Needs } from "../policy/indexes/reference-index.ts";
import { RefusedPods } from "../policy/indexes/refusal-index.ts";
import { noteUnforwarded } from "../policy/indexes/unforwarded-index.ts";
import { Usage } from "../policy/indexes/usage-index.ts";
import { coversNamespace, isMirror, isOptIn, ownerOf } from "../policy/mod.ts";
import {
  ANNOTATION,
  clusterLane,
  kindToken,
  LABEL,
  MIRROR_REFUSALS,
  type MirrorRefusals,
  NODE_USAGE,
  type NodeUsage,
  UNFORWARDED_POD,
  type UnforwardedPod,
} from "../protocol/mod.ts";
import { Router } from "../routing/router.ts";
import { type BridgePlan, NEEDED_KINDS, type Watch } from "../routing/watches.ts";
import type { Publisher } from "./publisher.ts";
import { Store } from "./store.ts";

const HOST_NAMESPACE = /-[0-9a-f]{6}$/;

/** All that a bridge has in memory: a store for each watched kind, and what is derived from them. */
export class Inventory {
  readonly router: Router;
  readonly #publishers: Map<string, Publisher>;
  readonly #stores = new Map<string, Store>();
  readonly #needs = new Map<string, Needs>();
  readonly #usage: Usage;
  readonly #unforwarded: Store<UnforwardedPod>;
  readonly #refused: RefusedPods;

  constructor(plan: BridgePlan, publishers: Map<string, Publisher>) {
    this.router = new Router(plan);
    this.#publishers = publishers;
    const inOwnLane = (object: KubeObject) => [{ lane: clusterLane(plan.cluster), object }];
    const placesOf = (object: NodeUsage) => (this.#isHost ? inOwnLane(object) : []);
    this.#usage = new Usage(new Store({ kind: NODE_USAGE, publishers, placesOf }));
    this.#unforwarded = new Store<UnforwardedPod>({ kind: UNFORWARDED_POD, publishers, placesOf: inOwnLane });
    this.#refused = new RefusedPods(
      new Store<MirrorRefusals>({ kind: MIRROR_REFUSALS, publishers, placesOf: inOwnLane }),
    );
  }

  /** A store for a watch that begins. It takes the place of an earlier one for the kind. */
  newShelf(watch: Watch): Store {
    const store = new Store({
      kind: watch.kind,
      publishers: this.#publishers,
      placesOf: (object) => this.router.placesOf(object),
      keeps: (object) => mayBeGivenToLink(object, watch),
      canWait,
      onChange: (key, object) => this.#derive(watch.kind, key, object),
    });
    // What the earlier watch saw counts as unconfirmed and outdated until the new one has listed it.
    for (const [key, item] of this.#shelfOf(watch.kind)?.items ?? []) store.items.set(key, { ...item, version: "" });
    this.#stores.set(kindToken(watch.kind), store);
    return store;
  }

  dropShelf(kind: Kind): void {
    this.#stores.delete(kindToken(kind));
  }

  isComplete(kind: Kind): boolean {
    return this.#shelfOf(kind)?.isComplete ?? false;
  }

  /** Addresses everything by a new plan. */
  replan(plan: BridgePlan): void {
    this.router.plan = plan;
    this.#usage.lendTo(plan.ends.filter(({ side }) => side === "host").map(({ link }) => link.tenant));
    const lanes = plan.ends.filter(({ side }) => side === "tenant").map(({ lane }) => lane);
    for (const id of this.#needs.keys()) if (!lanes.some((lane) => lane.id === id)) this.#needs.delete(id);
    const itemsOf = (kind: Kind) => (this.isComplete(kind) ? this.#shelfOf(kind)?.items : undefined);
    for (const lane of lanes) {
      if (!this.#needs.has(lane.id)) this.#needs.set(lane.id, new Needs(lane, this.#publishers, itemsOf));
    }
    for (const store of this.#stores.values()) store.readdress();
    this.startDerived();
  }

  /** Publishes what is derived, as far as the lists that it depends on are complete. */
  startDerived(): void {
    if (this.isComplete(POD)) {
      this.#usage.start();
      this.#refused.start();
      if (!this.#unforwarded.isComplete) this.#unforwarded.complete();
    }
    for (const needs of this.#needs.values()) {
      needs.start();
      if (this.isComplete(POD)) needs.complete();
    }
  }

  refill(publisher: Publisher): void {
    const needs = this.#needs.get(publisher.lane.id)?.stores ?? [];
    const derived = [this.#usage.store, this.#unforwarded, this.#refused.store, ...needs];
    for (const store of [...derived, ...this.#stores.values()]) store.refill(publisher);
  }

  get #isHost(): boolean {
    return this.#usage.hasTenants;
  }

  #shelfOf(kind: Kind): Store | undefined {
    return this.#stores.get(kindToken(kind));
  }

  #derive(kind: Kind, key: string, object: KubeObject | undefined): void {
    if (sameKind(kind, POD)) this.#trackPod(key, object as Pod | undefined);
    else if (sameKind(kind, NODE)) this.#trackNode(key, object);
    else if (sameKind(kind, NAMESPACE)) this.#trackNamespace(key, object);
    else if (isAmong(NEEDED_KINDS, kind)) for (const needs of this.#needs.values()) needs.touch(kind, key);
  }

  #trackPod(key: string, pod: Pod | undefined): void {
    if (this.#isHost) this.#usage.track(key, pod);
    const decision = pod && this.router.decide(pod);
    noteUnforwarded(this.#unforwarded, key, pod, decision);
    this.#refused.track(key, decision && pod);
    const forwardedTo = pod && !isFinished(pod) && !decision?.whyNot ? decision?.end.lane.id : undefined;
    const mirror = this.router.mirrors.get(pod?.spec.nodeName ?? "");
    const forwarded = pod && mirror && { pod, mirror };
    for (const { lane, link } of this.router.plan.ends) {
      this.#needs.get(lane.id)?.track(key, lane.id === forwardedTo ? forwarded : undefined, link);
    }
  }

  #trackNode(name: string, node: Node | undefined): void {
    const { mirrors } = this.router;
    const before = mirrors.get(name);
    // A deleted mirror is remade at once unless its host node is gone. Its pods keep their address meanwhile.
    if (node && isMirror(node)) mirrors.set(name, { ...node, status: undefined });
    else if (node || !before) mirrors.delete(name);
    else mirrors.set(name, { ...before, metadata: { ...before.metadata, annotations: undefined } });
    if (!node) this.#forgetEmptyMirrors();
    if (bearing(before) !== bearing(mirrors.get(name))) this.#shelfOf(POD)?.readdress((pod) => pod.nodeName === name);
  }

  #forgetEmptyMirrors(): void {
    const inUse = new Set([...(this.#shelfOf(POD)?.items.values() ?? [])].map(({ nodeName }) => nodeName));
    for (const name of this.router.mirrors.keys()) {
      if (!this.#shelfOf(NODE)?.items.has(name) && !inUse.has(name)) this.router.mirrors.delete(name);
    }
  }

  #trackNamespace(name: string, namespace: Namespace | undefined): void {
    const { namespaces } = this.router;
    const before = namespaces.get(name);
    for (const { lane, link } of this.router.plan.ends) {
      this.#needs.get(lane.id)?.cover(name, namespace !== undefined && coversNamespace(link, namespace));
    }
    if (!namespace) return void namespaces.delete(name);
    namespaces.set(name, namespace);
    if (before && sameJson(before.metadata.labels, namespace.metadata.labels)) return;
    for (const store of this.#stores.values()) store.readdress((item) => item.namespace === name);
  }
}

/** All of a mirror that bears on its pods' addresses and needs. */
function bearing(mirror: Node | undefined): string {
  if (!mirror) return "";
  const { labels, annotations } = mirror.metadata;
  const { taints = [], unschedulable = false } = mirror.spec ?? {};
  return `${labels?.[LABEL.host]} ${annotations?.[ANNOTATION.node]} ${taints.some(isOptIn)} ${unschedulable}`;
}

/** A pod that is yet to start or to end goes first in a catch-up, with the nodes and namespaces that it needs. */
function canWait(object: KubeObject): boolean {
  if (isKind(POD, object)) return object.status?.phase !== "Pending" && !isTerminating(object);
  return !isAmong([NODE, NAMESPACE], object);
}

/** Other people's pods and their Events are most of a host, and no link is ever given them. */
function mayBeGivenToLink(object: KubeObject, { asTenant, fieldSelector }: Watch): boolean {
  if (isKind(POD, object)) return asTenant || ownerOf(object) !== undefined;
  return !(sameKind(EVENT, object) && fieldSelector) || HOST_NAMESPACE.test(object.metadata.namespace ?? "");
}
