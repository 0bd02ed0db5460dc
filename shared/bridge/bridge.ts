import { inStep, linkedAbort, pause, Supervisor, type Task } from "../async/mod.ts";
import { answer, type Bus, ensureHistoryStream, type Leadership } from "../bus/mod.ts";
import type { Logger } from "../diagnostics/mod.ts";
import { isAmong, type Kind, NAMESPACE, NODE, POD, sameKind } from "../k8s/mod.ts";
import type { KubeClient } from "../kube/mod.ts";
import { answerForLink } from "../link/serve-heartbeat.ts";
import { clusterLane, kindToken, type Lane } from "../protocol/mod.ts";
import { REPAIR } from "../protocol/operations.ts";
import { type BridgePlan, CORE_KINDS, type LinkEnd, NEEDED_KINDS, type Watch, watchesOf } from "../routing/watches.ts";
import { keepHistory } from "./history.ts";
import { Inventory } from "./pipeline.ts";
import type { Probe } from "./probe.ts";
import { Publisher } from "./publisher.ts";
import { Reflector } from "./reflector.ts";

/** How often a stream is checked, and so about the most often that a flood of malformed messages can have it refilled. */
const CHECK_STREAM_MS = 3000;
const ADDRESSING_KINDS: Kind[] = [NODE, NAMESPACE];

export interface BridgeOptions {
  bus: Bus;
  client: KubeClient;
  probe: Probe;
  leadership: Leadership;
  log: Logger;
  onMalformed(subject: string, problem: string): void;
}

/** A cluster's bridge for one leadership as its leader. A new plan changes only the watches and lanes that it must. */
export class Bridge {
  readonly #options: BridgeOptions;
  readonly #tasks: Supervisor;
  readonly #publishers = new Map<string, Publisher>();
  readonly #reflectors = new Map<string, Reflector>();
  readonly #unserved = new Set<Kind>();
  readonly #damaged = new Set<string>();
  readonly #inventory: Inventory;

  constructor(plan: BridgePlan, options: BridgeOptions) {
    this.#options = options;
    this.#tasks = new Supervisor(options.leadership.signal, options.log);
    this.#inventory = new Inventory(plan, this.#publishers);
    this.replan(plan);
  }

  replan(plan: BridgePlan): void {
    this.#inventory.replan(plan);
    this.#arrange();
  }

  /** Resolves when the leadership is over and all has stopped. */
  ended(): Promise<void> {
    return this.#tasks.ended();
  }

  #arrange(): void {
    const { plan } = this.#inventory.router;
    const { bus, log } = this.#options;
    const lanes = [clusterLane(plan.cluster), ...plan.ends.map(({ lane }) => lane)];
    const watches = watchesOf(plan).filter(
      (watch) => this.#reflectors.has(kindToken(watch.kind)) || this.#isDue(watch),
    );
    this.#tasks.run([
      ...lanes.map((lane): Task => ({ name: `lane ${lane.id}`, run: (signal) => this.#runPublisher(lane, signal) })),
      {
        name: "history",
        spec: [lanes, plan.history],
        run: (signal) => keepHistory(bus, lanes, plan.history, log, signal),
      },
      ...watches.map(
        (watch): Task => ({
          name: `watch ${kindToken(watch.kind)}`,
          spec: watch,
          run: (signal) => this.#watch(watch, signal),
        }),
      ),
      ...plan.ends.map(
        (end): Task => ({ name: `answers ${end.lane.id}`, spec: end, run: (signal) => this.#answerFor(end, signal) }),
      ),
    ]);
  }

  #isDue({ kind, asTenant }: Watch): boolean {
    // Addresses depend on the nodes and the namespaces, so nothing else is listed before they are.
    if (isAmong(ADDRESSING_KINDS, kind)) return true;
    if (!ADDRESSING_KINDS.every((each) => this.#inventory.isComplete(each))) return false;
    // A new pod must not reach its host ahead of the news that its ConfigMap has changed.
    const isTried = (each: Kind): boolean => this.#reflectors.get(kindToken(each))?.isTried ?? false;
    return !(asTenant && sameKind(kind, POD)) || NEEDED_KINDS.every(isTried);
  }

  async #watch(watch: Watch, signal: AbortSignal): Promise<void> {
    const { client, log } = this.#options;
    const onListed = (): void => {
      this.#unserved.delete(watch.kind);
      this.#inventory.startDerived();
    };
    const onTried = (): void => this.#arrange();
    const onUnserved = (): void => {
      this.#unserved.add(watch.kind);
      for (const publisher of this.#publishers.values()) void publisher.markListed(watch.kind);
    };
    const reflector = new Reflector({
      client,
      watch,
      store: this.#inventory.newShelf(watch),
      log,
      onListed,
      onTried,
      onUnserved,
    });
    this.#reflectors.set(kindToken(watch.kind), reflector);
    await reflector.run(signal);
    this.#unserved.delete(watch.kind);
    if (watchesOf(this.#inventory.router.plan).some(({ kind }) => sameKind(kind, watch.kind))) return;
    this.#reflectors.delete(kindToken(watch.kind));
    this.#inventory.dropShelf(watch.kind);
  }

  /** Fills the lane's stream, and again whenever it has lost something. The cluster is not asked again for that. */
  async #runPublisher(lane: Lane, signal: AbortSignal): Promise<void> {
    const { bus, leadership, onMalformed } = this.#options;
    const noteDamage = (): object => {
      this.#damaged.add(lane.id);
      return {};
    };
    answer(bus, lane, REPAIR, noteDamage, { signal, onMalformed, onlyWhile: leadership.isLive });
    for (let damaged = false; !signal.aborted; damaged = true) {
      const life = linkedAbort(signal);
      const publisher = new Publisher(bus, lane, {
        signal: life.signal,
        isLive: () => leadership.isLive() && !life.signal.aborted,
      });
      this.#damaged.delete(lane.id);
      this.#publishers.set(lane.id, publisher);
      this.#inventory.refill(publisher);
      for (const kind of this.#unserved) void publisher.markListed(kind);
      // What is published before the history exists is lost to it. `keepHistory` reports a failure.
      await ensureHistoryStream(bus, lane, this.#inventory.router.plan.history).catch(() => {});
      await publisher.open(damaged);
      do await pause(inStep(CHECK_STREAM_MS), signal);
      while (!signal.aborted && !this.#damaged.has(lane.id) && (await publisher.tend()));
      life.abort();
    }
    this.#publishers.delete(lane.id);
  }

  #answerFor(end: LinkEnd, signal: AbortSignal): Promise<void> {
    const { bus, probe, leadership, onMalformed } = this.#options;
    const watching = (): boolean => CORE_KINDS.every((kind) => this.#reflectors.get(kindToken(kind))?.isCurrent);
    const pulse = () => {
      const epoch = this.#publishers.get(end.lane.id)?.epoch;
      const answering = probe.isAnswering && watching() && epoch !== undefined;
      return {
        answering,
        reachable: probe.isAnswering,
        clusterId: probe.clusterId ?? "",
        peerIds: this.#inventory.router.peerIds(end),
        epoch: epoch ?? "",
      };
    };
    return answerForLink(bus, end, pulse, { signal, onMalformed, onlyWhile: leadership.isLive });
  }
}
