import { Pipeline } from "../../shared/bridge/pipeline.ts";
import { Publisher } from "../../shared/bridge/publisher.ts";
import { type KubeObject, keyOf, sameKind } from "../../shared/k8s/mod.ts";
import { type Change, trim } from "../../shared/protocol/mod.ts";
import { lanesIn, type RoutingTable, type Watch, watchesOf } from "../../shared/routing/mod.ts";
import type { MemoryCluster } from "../../shared/testing/memory/mod.ts";
import type { SimulatedBus } from "./simulated-bus.ts";
import type { Timeline } from "./timeline.ts";

interface Reflector {
  watch: Watch;
  /** A watch keeps its order, so nothing arrives before this. */
  busyUntil: number;
  isBroken: boolean;
}

/** One leader's term. Its stores, addresses and publishers are the real ones, and its watches are simulated. */
export class SimulatedBridge {
  readonly #timeline: Timeline;
  readonly #cluster: MemoryCluster;
  readonly #bus: SimulatedBus;
  readonly #pipeline: Pipeline;
  readonly #feeds: Reflector[];
  readonly #stopWatching: () => void;
  #epoch = new AbortController();
  #isOver = false;

  constructor(timeline: Timeline, cluster: MemoryCluster, bus: SimulatedBus, table: RoutingTable) {
    [this.#timeline, this.#cluster, this.#bus] = [timeline, cluster, bus];
    this.#pipeline = new Pipeline(table);
    this.#feeds = watchesOf(table).map((watch) => ({
      watch,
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
    const timeline = this.#timeline;
    // The leader's key outlives the leader's trust in it, so nothing of an ended term is still on its way.
    const bus = this.#bus.connect(
      (request) =>
        new Promise((resolve) => timeline.after(timeline.latency(), () => signal.aborted || resolve(request()))),
    );
    for (const lane of lanesIn(this.#pipeline.router.table)) {
      const publisher = new Publisher(bus, lane, { signal, isLive: () => !signal.aborted });
      this.#pipeline.attach(publisher);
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
      if (change === "changed") this.#pipeline.set(trimmed);
      else this.#pipeline.delete(object, keyOf(object.metadata), trimmed);
    });
  }

  /** The list is taken at once, and arrives after all that the watch has already sent. */
  #list(feed: Reflector): void {
    const { watch } = feed;
    const store = this.#pipeline.storeOf(watch.kind);
    const objects = this.#cluster.all(watch.kind).map((object) => trim(object, watch.metadataOnly));
    const take = (): void => {
      for (const object of objects) this.#pipeline.set(object);
      for (const key of [...(store?.objects.keys() ?? [])]) {
        if (!objects.some(({ metadata }) => keyOf(metadata) === key)) this.#pipeline.delete(watch.kind, key);
      }
      this.#pipeline.listed(watch.kind);
    };
    feed.isBroken = false;
    if (store?.isListed) this.#inTurn(feed, take);
    else take();
  }

  #inTurn(feed: Reflector, step: () => void): void {
    const timeline = this.#timeline;
    feed.busyUntil = Math.max(feed.busyUntil + 0.01, timeline.elapsed + timeline.latency());
    timeline.after(feed.busyUntil - timeline.elapsed, () => this.#isOver || step());
  }
}
