import { Pipeline } from "../../bridge/pipeline.ts";
import { type KubeObject, keyOf, sameKind } from "../../k8s/mod.ts";
import { type Change, trim } from "../../protocol/mod.ts";
import { lanesIn, type RoutingTable, type Watch, watchesOf } from "../../routing/mod.ts";
import { MemoryCluster, type MemoryClusterOptions } from "./memory-cluster.ts";
import { MemoryPublisher } from "./memory-publisher.ts";
import { MemoryState } from "./memory-state.ts";
import { filterFor } from "./query.ts";

/** A cluster in memory, with a real bridge's pipeline from it to its lanes' states. */
export class MemorySite {
  readonly cluster: MemoryCluster;
  readonly table: RoutingTable;
  readonly #pipeline: Pipeline;
  readonly #watches: Watch[];
  readonly #states = new Map<string, MemoryState>();

  constructor(table: RoutingTable, options: MemoryClusterOptions & { now: () => Date }) {
    const { now } = options;
    this.cluster = new MemoryCluster(options);
    this.table = table;
    this.#pipeline = new Pipeline(table, {
      isPaced: false,
      onError(error) {
        throw error;
      },
    });
    this.#watches = watchesOf(table);
    for (const lane of lanesIn(table)) {
      const state = new MemoryState(lane, { listed: true });
      this.#states.set(lane.id, state);
      this.#pipeline.attach(new MemoryPublisher(state, now));
    }
    for (const { kind } of this.#watches) this.#pipeline.listed(kind);
    this.cluster.onChange((change, object) => this.#reflect(change, object));
  }

  get states(): MemoryState[] {
    return [...this.#states.values()];
  }

  #reflect(change: Change, object: KubeObject): void {
    const watch = this.#watches.find(({ kind }) => sameKind(kind, object));
    if (!watch) return;
    const trimmed = trim(object, watch.metadataOnly);
    if (change === "changed" && filterFor(watch)(object)) this.#pipeline.set(trimmed);
    else this.#pipeline.delete(watch.kind, keyOf(object.metadata), trimmed);
  }
}
