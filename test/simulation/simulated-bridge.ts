import { Pipeline } from "../../shared/bridge/pipeline.ts";
import { Publisher } from "../../shared/bridge/publisher.ts";
import { type Kind, type KubeObject, keyOf, sameKind } from "../../shared/k8s/mod.ts";
import { type Change, trim } from "../../shared/protocol/mod.ts";
import { lanesIn, type RoutingTable, type Watch, watchesOf } from "../../shared/routing/mod.ts";
import type { MemoryCluster } from "../../shared/testing/memory/mod.ts";
import type { SimulatedBus, Wire } from "./simulated-bus.ts";
import type { Timeline } from "./timeline.ts";

/** The reason for an abort. Without one, each abort makes an exception, which is slow. */
const ENDED = "ended";

interface Reflector {
  watch: Watch;
  /** A watch keeps its order, so nothing arrives before this. */
  busyUntil: number;
  isBroken: boolean;
}

/** One leader's term. Its pipeline and publishers are the real ones, and its watches are simulated. */
export class SimulatedBridge {
  readonly #timeline: Timeline;
  readonly #cluster: MemoryCluster;
  readonly #bus: SimulatedBus;
  readonly #pipeline: Pipeline;
  readonly #disguise: (object: KubeObject) => KubeObject;
  readonly #reflectors: Reflector[];
  readonly #stopWatching: () => void;
  #epoch = new AbortController();
  #isOver = false;

  constructor(
    timeline: Timeline,
    cluster: MemoryCluster,
    bus: SimulatedBus,
    table: RoutingTable,
    disguise = (object: KubeObject): KubeObject => object,
  ) {
    this.#disguise = disguise;
    this.#timeline = timeline;
    this.#cluster = cluster;
    this.#bus = bus;
    this.#pipeline = new Pipeline(table);
    this.#reflectors = watchesOf(table).map((watch) => ({
      watch,
      busyUntil: 0,
      isBroken: false,
    }));
    this.#stopWatching = cluster.onChange((change, object) => this.#onChange(change, object));
    this.reopen(false);
    for (const reflector of this.#reflectors) this.#list(reflector);
  }

  /** What it does once it finds that its streams have lost what they held. */
  reopen(damaged = true): void {
    if (this.#isOver) return;
    this.#epoch.abort(ENDED);
    this.#epoch = new AbortController();
    const { signal } = this.#epoch;
    const timeline = this.#timeline;
    // The leader's key outlives the leader's trust in it, so nothing of an ended term is still on its way.
    const ask: Wire["ask"] = (request) =>
      new Promise((resolve) => {
        timeline.after(timeline.latency(), () => {
          if (!signal.aborted) resolve(request());
        });
      });
    const bus = this.#bus.connect({ ask });
    for (const lane of lanesIn(this.#pipeline.router.table)) {
      const publisher = new Publisher(bus, lane, { signal, isLive: () => !signal.aborted });
      this.#pipeline.attach(publisher);
      void publisher.open(damaged);
    }
  }

  /** Every event comes, but late. With `only`, the other kinds are on time. */
  stall(forMs: number, only?: Kind): void {
    for (const reflector of this.#reflectors) {
      if (only && !sameKind(reflector.watch.kind, only)) continue;
      reflector.busyUntil = Math.max(reflector.busyUntil, this.#timeline.elapsed + forMs);
    }
  }

  /** What happens meanwhile is never heard of, and a list follows. */
  loseWatches(forMs: number): void {
    for (const reflector of this.#reflectors) {
      reflector.isBroken = true;
      this.#timeline.after(forMs, () => this.#inTurn(reflector, () => this.#list(reflector)));
    }
  }

  end(): void {
    this.#isOver = true;
    this.#epoch.abort(ENDED);
    this.#stopWatching();
  }

  #onChange(change: Change, object: KubeObject): void {
    const reflector = this.#reflectors.find(({ watch }) => sameKind(watch.kind, object));
    if (!reflector || reflector.isBroken) return;
    const trimmed = trim(this.#disguise(object), reflector.watch.metadataOnly);
    this.#inTurn(reflector, () => {
      if (change === "changed") this.#pipeline.set(trimmed);
      else this.#pipeline.delete(object, keyOf(object.metadata), trimmed);
    });
  }

  /** The list is taken at once, and arrives after all that the watch has already sent. */
  #list(reflector: Reflector): void {
    const { watch } = reflector;
    const store = this.#pipeline.storeOf(watch.kind);
    const objects = this.#cluster.all(watch.kind).map((object) => trim(this.#disguise(object), watch.metadataOnly));
    const take = (): void => {
      for (const object of objects) this.#pipeline.set(object);
      for (const key of [...(store?.objects.keys() ?? [])]) {
        if (!objects.some(({ metadata }) => keyOf(metadata) === key)) this.#pipeline.delete(watch.kind, key);
      }
      this.#pipeline.listed(watch.kind);
    };
    reflector.isBroken = false;
    if (store?.isListed) this.#inTurn(reflector, take);
    else take();
  }

  #inTurn(reflector: Reflector, step: () => void): void {
    const timeline = this.#timeline;
    reflector.busyUntil = Math.max(reflector.busyUntil + 0.01, timeline.elapsed + timeline.latency());
    timeline.after(reflector.busyUntil - timeline.elapsed, () => {
      if (!this.#isOver) step();
    });
  }
}
