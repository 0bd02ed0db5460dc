import type { State, Stored } from "../../../shared/bus/mod.ts";
import {
  type AnyObject,
  isAmong,
  type Kind,
  type KubeObject,
  keyOf,
  NODE,
  type ObjectName,
  POD,
} from "../../../shared/k8s/mod.ts";
import {
  type Change,
  clusterLane,
  envelopeOf,
  isDeletion,
  isVirtual,
  kindToken,
  type Lane,
  type Published,
  subjectOf,
} from "../../../shared/protocol/mod.ts";
import type { Cluster } from "../../../shared/runtime/mod.ts";
import { MemoryCluster, MemoryState } from "../../../shared/testing/memory/mod.ts";
import { type Routes, underRealName } from "./routes.ts";

/** The most tombstones and imagined objects that are kept, so that memory follows the live objects. */
const MOST_PASSING = 10_000;

/** Every lane's state and every cluster, as they stood at one event of a recording. */
export class Past {
  /** While it is set, it collects the address of each object that is read, from state or live. */
  reads?: Set<string>;
  readonly #routes: Routes;
  readonly #states = new Map<string, MemoryState>();
  readonly #clusters = new Map<string, MemoryCluster>();
  /** A ring, in which each entry forgets one thing unless the recording has told of it since. */
  readonly #passing: (() => void)[] = [];
  #passed = 0;
  readonly #unknown = new Set<string>();
  /** Set while a cluster is changed to match the recording, and not by the function. */
  #isRestoring = false;

  constructor(routes: Routes) {
    this.#routes = routes;
  }

  state(lane: Lane): State {
    const state = this.#stateOf(lane);
    return {
      lane,
      read: async (subject) => this.#read(lane, subject),
      scan: (pattern) => state.scan(pattern),
      isListed: (kind) => state.isListed(kind),
      put: async (_subject, event) => this.store({ lane, event }, true).length > 0,
    };
  }

  /** A write to it stands until the recording next tells of that object. */
  cluster(name: string): Cluster {
    const cluster = this.#clusterOf(name);
    return {
      // No API server is there to say whether a kind is namespaced.
      resource: async () => ({}),
      get: (kind, objectName) => {
        this.reads?.add(liveAddressOf(name, kind, objectName));
        return cluster.get(kind, objectName);
      },
      list: (kind, query) => cluster.list(kind, query),
      create: (object) => cluster.create(object),
      apply: (object) => cluster.apply(object),
      patch: (object, patch, options) => cluster.patch(object, patch, options),
      delete: (object, options) => cluster.delete(object, options),
    };
  }

  read(lane: Lane, kind: Kind, name: ObjectName): Stored | undefined {
    return this.#read(lane, subjectOf(lane, kind, name));
  }

  /** Returns the object's addresses. What `isImagined` does not come from the recording, which may never end it. */
  store({ lane, event }: Published, isImagined = false): string[] {
    const address = this.#storeInState({ lane, event }, isImagined);
    if (event.shared || event.emitter || isVirtual(event.data)) return [address];
    const object = underRealName(lane, event.data);
    const cluster = this.#clusterOf(lane.cluster);
    this.#restore(() => (isDeletion(event) ? cluster.remove(object, object.metadata) : cluster.set(object)));
    if (isImagined) this.#forgetObjectLater(cluster, object);
    return [address, liveAddressOf(lane.cluster, object, object.metadata)];
  }

  /** Says whether an empty subject stands for an object that is older than the recording, and so is not deleted. */
  setUnknown(lane: Lane, kind: Kind, name: ObjectName, isUnknown: boolean): void {
    const subject = subjectOf(lane, kind, name);
    if (isUnknown && !this.#stateOf(lane).peek(subject)) this.#unknown.add(addressOf(lane, subject));
    else this.#unknown.delete(addressOf(lane, subject));
  }

  #storeInState({ lane, event }: Published, isImagined: boolean): string {
    const state = this.#stateOf(lane);
    const { subject, sequence } = state.set(event);
    this.#unknown.delete(addressOf(lane, subject));
    // A pod that gets a mirror leaves its cluster's own lane, and no event says so.
    const hasMoved = lane.side === "tenant" && isAmong([POD, NODE], event.data);
    if (hasMoved) this.#stateOf(clusterLane(lane.cluster)).remove(subject);
    if (isImagined || isDeletion(event)) {
      this.#forgetLater(() => {
        if (state.peek(subject)?.sequence === sequence) state.remove(subject);
      });
    }
    return addressOf(lane, subject);
  }

  /** What the function writes reaches state as it would through a bridge. */
  #reflect(name: string, change: Change, object: KubeObject): void {
    for (const { lane, object: routed, shared } of this.#routes.ofObject(name, object)) {
      const data = routed as AnyObject;
      const envelope = envelopeOf(data, change, { cluster: name, link: lane.link, shared, time: new Date(0) });
      this.#storeInState({ lane, event: { ...envelope, data } }, true);
    }
    this.#forgetObjectLater(this.#clusterOf(name), object);
  }

  #forgetObjectLater(cluster: MemoryCluster, { apiVersion, kind, metadata: { namespace, name } }: KubeObject): void {
    const versionNow = (): string | undefined =>
      cluster.peek({ apiVersion, kind }, { namespace, name })?.metadata.resourceVersion;
    const version = versionNow();
    this.#forgetLater(() => {
      if (versionNow() === version) this.#restore(() => cluster.remove({ apiVersion, kind }, { namespace, name }));
    });
  }

  #forgetLater(forget: () => void): void {
    const at = this.#passed++ % MOST_PASSING;
    this.#passing[at]?.();
    this.#passing[at] = forget;
  }

  #restore(change: () => void): void {
    this.#isRestoring = true;
    change();
    this.#isRestoring = false;
  }

  #read(lane: Lane, subject: string): Stored | undefined {
    const address = addressOf(lane, subject);
    this.reads?.add(address);
    return this.#unknown.has(address) ? { subject, sequence: 0, event: undefined } : this.#stateOf(lane).peek(subject);
  }

  #stateOf(lane: Lane): MemoryState {
    const state = this.#states.get(lane.id) ?? new MemoryState(lane, { listed: true });
    this.#states.set(lane.id, state);
    return state;
  }

  #clusterOf(name: string): MemoryCluster {
    const known = this.#clusters.get(name);
    if (known) return known;
    // A dry run shows each write that the function would try, whatever an API server would have answered.
    const cluster = new MemoryCluster({ now: () => new Date(0), admitsAll: true });
    cluster.onChange((change, object) => {
      if (!this.#isRestoring) this.#reflect(name, change, object);
    });
    this.#clusters.set(name, cluster);
    return cluster;
  }
}

function addressOf({ id }: Lane, subject: string): string {
  return `${id} ${subject}`;
}

function liveAddressOf(cluster: string, kind: Kind, name: ObjectName): string {
  return `${cluster} ${kindToken(kind)} ${keyOf(name)}`;
}
