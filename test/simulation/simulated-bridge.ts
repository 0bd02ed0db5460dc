import { Inventory } from "../../shared/bridge/pipeline.ts";
import { Publisher } from "../../shared/bridge/publisher.ts";
import type { Store } from "../../shared/bridge/store.ts";
import { type KubeObject, keyOf, sameKind } from "../../shared/k8s/mod.ts";
import { type Change, clusterLane, trim } from "../../shared/protocol/mod.ts";
import { type BridgePlan, type Watch, watchesOf } from "../../shared/routing/mod.ts";
import type { MemoryCluster } from "../../shared/testing/memory/mod.ts";
import type { SimulatedBus } from "./simulated-bus.ts";
import type { Timeline } from "./timeline.ts";

interface Reflector {
  watch: Watch;
  store: Store;
  /** A watch keeps its order, so nothing arrives before this. */
  busyUntil: number;
  isBroken: boolean;
}

/** One leader's term. Its stores, addresses and publishers are the real ones, and its watches are simulated. */
export class SimulatedBridge {
  readonly #timeline: Timeline;
  readonly #cluster: MemoryCluster;
  readonly #bus: SimulatedBus;
  readonly #publishers = new Map<string, Publisher>();
  readonly #inventory: Inventory;
  readonly #feeds: Reflector[];
  readonly #stopWatching: () => void;
  #epoch = new AbortController();
  #isOver = false;

  constructor(timeline: Timeline, cluster: MemoryCluster, bus: SimulatedBus, plan: BridgePlan) {
    [this.#timeline, this.#cluster, this.#bus] = [timeline, cluster, bus];
    this.#inventory = new Inventory(plan, this.#publishers);
    this.#inventory.replan(plan);
    this.#feeds = watchesOf(plan).map((watch) => ({
      watch,
      store: this.#inventory.newShelf(watch),
      busyUntil: 0,
      isBroken: false,
    }));
    this.#stopWatching = cluster.onChange((change, object) => this.#hear(change, object));
    this.reopen(false);
    for (const feed of this.#feeds) this.#list(feed);
  }

  /** What it does once it finds that its streams have lost what they held. */
  reopen(damaged = true): void {
    if (this.#isOver) return;
    this.#epoch.abort();
    this.#epoch = new AbortController();
    const { signal } = this.#epoch;
    const { cluster, ends } = this.#inventory.router.plan;
    const timeline = this.#timeline;
    // The leader's key outlives the leader's trust in it, so nothing of an ended term is still on its way.
    const bus = this.#bus.connect(
      (request) =>
        new Promise((resolve) => timeline.after(timeline.latency(), () => signal.aborted || resolve(request()))),
    );
    for (const lane of [clusterLane(cluster), ...ends.map((end) => end.lane)]) {
      const publisher = new Publisher(bus, lane, { signal, isLive: () => !signal.aborted });
      this.#publishers.set(lane.id, publisher);
      this.#inventory.refill(publisher);
      void publisher.open(damaged);
    }
  }

  /** Every event comes, but late. */
  stall(forMs: number): void {
    for (const feed of this.#feeds) feed.busyUntil = Math.max(feed.busyUntil, this.#timeline.elapsed + forMs);
  }

  /** What happens meanwhile is never heard of, and a list follows. */
  loseWatches(forMs: number): void {
    for (const feed of this.#feeds) {
      feed.isBroken = true;
      this.#timeline.after(forMs, () => this.#inTurn(feed, () => this.#list(feed)));
    }
  }

  end(): void {
    this.#isOver = true;
    this.#epoch.abort();
    this.#stopWatching();
  }

  #hear(change: Change, object: KubeObject): void {
    const feed = this.#feeds.find(({ watch }) => sameKind(watch.kind, object));
    if (!feed || feed.isBroken) return;
    const trimmed = trim(object, feed.watch.metadataOnly);
    this.#inTurn(feed, () => {
      if (change === "changed") feed.store.set(trimmed);
      else feed.store.remove(keyOf(object.metadata), trimmed);
    });
  }

  /** The list is taken at once, and arrives after all that the watch has already sent. */
  #list(feed: Reflector): void {
    const { watch, store } = feed;
    const objects = this.#cluster.all(watch.kind).map((object) => trim(object, watch.metadataOnly));
    const take = (): void => {
      for (const object of objects) store.set(object);
      for (const key of [...store.items.keys()]) {
        if (!objects.some(({ metadata }) => keyOf(metadata) === key)) store.remove(key);
      }
      store.complete();
      this.#inventory.startDerived();
    };
    feed.isBroken = false;
    if (store.isComplete) this.#inTurn(feed, take);
    else take();
  }

  #inTurn(feed: Reflector, step: () => void): void {
    const timeline = this.#timeline;
    feed.busyUntil = Math.max(feed.busyUntil + 0.01, timeline.elapsed + timeline.latency());
    timeline.after(feed.busyUntil - timeline.elapsed, () => this.#isOver || step());
  }
}
