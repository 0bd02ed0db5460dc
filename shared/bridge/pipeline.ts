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
import type { Outlet } from "./publisher.ts";
import { Shelf } from "./store.ts";

const HOST_NAMESPACE = /-[0-9a-f]{6}$/;

/** All that a bridge has in memory: a shelf for each watched kind, and what is derived from them. */
export class Inventory {
  readonly router: Router;
  readonly #outlets: Map<string, Outlet>;
  readonly #shelves = new Map<string, Shelf>();
  readonly #needs = new Map<string, Needs>();
  readonly #usage: Usage;
  readonly #unforwarded: Shelf<UnforwardedPod>;
  readonly #refused: RefusedPods;

  constructor(plan: BridgePlan, outlets: Map<string, Outlet>) {
    this.router = new Router(plan);
    this.#outlets = outlets;
    const inOwnLane = (object: KubeObject) => [{ lane: clusterLane(plan.cluster), object }];
    const placesOf = (object: NodeUsage) => (this.#isHost ? inOwnLane(object) : []);
    this.#usage = new Usage(new Shelf({ kind: NODE_USAGE, outlets, placesOf }));
    this.#unforwarded = new Shelf<UnforwardedPod>({ kind: UNFORWARDED_POD, outlets, placesOf: inOwnLane });
    this.#refused = new RefusedPods(new Shelf<MirrorRefusals>({ kind: MIRROR_REFUSALS, outlets, placesOf: inOwnLane }));
  }

  /** A shelf for a watch that begins. It takes the place of an earlier one for the kind. */
  newShelf(watch: Watch): Shelf {
    const shelf = new Shelf({
      kind: watch.kind,
      outlets: this.#outlets,
      placesOf: (object) => this.router.placesOf(object),
      keeps: (object) => mayBeGivenToLink(object, watch),
      canWait,
      onChange: (key, object) => this.#derive(watch.kind, key, object),
    });
    // What the earlier watch saw counts as unconfirmed and outdated until the new one has listed it.
    for (const [key, item] of this.#shelfOf(watch.kind)?.items ?? []) shelf.items.set(key, { ...item, version: "" });
    this.#shelves.set(kindToken(watch.kind), shelf);
    return shelf;
  }

  dropShelf(kind: Kind): void {
    this.#shelves.delete(kindToken(kind));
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
      if (!this.#needs.has(lane.id)) this.#needs.set(lane.id, new Needs(lane, this.#outlets, itemsOf));
    }
    for (const shelf of this.#shelves.values()) shelf.readdress();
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

  refill(outlet: Outlet): void {
    const needs = this.#needs.get(outlet.lane.id)?.shelves ?? [];
    const derived = [this.#usage.shelf, this.#unforwarded, this.#refused.shelf, ...needs];
    for (const shelf of [...derived, ...this.#shelves.values()]) shelf.refill(outlet);
  }

  get #isHost(): boolean {
    return this.#usage.hasTenants;
  }

  #shelfOf(kind: Kind): Shelf | undefined {
    return this.#shelves.get(kindToken(kind));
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
    for (const shelf of this.#shelves.values()) shelf.readdress((item) => item.namespace === name);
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
