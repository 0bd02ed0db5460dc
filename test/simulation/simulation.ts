import { nodeObject } from "../../infra/lab/node-object.ts";
import { PERSISTENT_VOLUME, VOLUME_CLAIM } from "../../shared/k8s/mod.ts";
import { type Lane, SIDES } from "../../shared/protocol/mod.ts";
import { type Instance, lanesIn, type RoutingTable } from "../../shared/routing/mod.ts";
import type { MemoryCluster } from "../../shared/testing/memory/mod.ts";
import { AdmittingCluster } from "./admitting-cluster.ts";
import { claimWork } from "./claim-work.ts";
import { GUARDS, type Guard } from "./guards.ts";
import { Kubelet } from "./kubelet.ts";
import { Operator } from "./operator.ts";
import { Provisioner } from "./provisioner.ts";
import { Referee, type Violation } from "./referee.ts";
import { Replica } from "./replica.ts";
import type { Action, Fault, Schedule } from "./schedule.ts";
import { runScheduler } from "./scheduler.ts";
import { HOST, hasPods, NODE_NAME, type Setting, settingFor } from "./setting.ts";
import { SimulatedBridge } from "./simulated-bridge.ts";
import { SimulatedBus, type Subscription } from "./simulated-bus.ts";
import { hostClass } from "./storage.ts";
import { describe } from "./summary.ts";
import { Tenant } from "./tenant.ts";
import { Timeline } from "./timeline.ts";
import { VolumeController } from "./volume-controller.ts";
import { WIDGET } from "./widget.ts";
import { podWork, serviceWork, widgetWork } from "./work.ts";

export interface Options {
  without?: Guard;
  /** Hears of each action and of each change in a cluster. */
  trace?(line: string, atMs: number): void;
}

const START_MS = 300;
const FAILOVER_MS = 5000;
/** How long the turbulence outlasts the last action. */
const CALM_AFTER_MS = 20_000;
/** Time for the longest fault to end and the longest back-off to pass, and less than a tombstone's life. */
const SETTLE_MS = 240_000;
const QUIET_MS = 60_000;

const HOST_NODE = nodeObject(NODE_NAME, {});

/** Plays one schedule, and returns the first invariant that it breaks. */
export function simulate(schedule: Schedule, options: Options = {}): Promise<Violation | undefined> {
  const setting = settingFor(schedule.features);
  const timeline = new Timeline(schedule.seed);
  return timeline.govern(() => new Simulation(timeline, setting, options).play(schedule));
}

/** A host and its tenants, a bus, a bridge for each cluster, and two replicas of the functions. */
class Simulation {
  readonly #timeline: Timeline;
  readonly #setting: Setting;
  readonly #options: Options;
  /** Both by the cluster's name. */
  readonly #clusters = new Map<string, MemoryCluster>();
  readonly #bridges = new Map<string, SimulatedBridge>();
  readonly #tenants: Tenant[];
  readonly #bus: SimulatedBus;
  readonly #referee: Referee;
  readonly #kubelet: Kubelet;
  readonly #operator: Operator;
  readonly #replicas: Replica[];
  /** How many more writes pass before one is a replica's last. */
  readonly #crashIn = { before: -1, after: -1 };
  #freeze = { writesLeft: -1, forMs: 0 };
  #revision = 0;
  #lastWriteAt = 0;

  constructor(timeline: Timeline, setting: Setting, options: Options) {
    this.#timeline = timeline;
    this.#setting = setting;
    this.#options = options;

    const host = this.#addCluster(HOST);
    this.#tenants = setting.links.map(({ tenant }) => new Tenant(tenant, this.#addCluster(tenant), host));
    if (hasPods(setting.features)) {
      host.set(HOST_NODE);
      for (const tenant of this.#tenants) tenant.setConfig(0);
    }
    if (options.trace) this.#traceChanges();
    this.#referee = new Referee(timeline, setting.features, this.#tenants, host);
    this.#kubelet = new Kubelet(timeline, host);
    this.#operator = new Operator(timeline, host);
    if (setting.features.claims) this.#addStorage(host);

    this.#bus = new SimulatedBus(timeline, [...setting.tables.values()].flatMap(lanesIn));
    this.#bus.hasFence = options.without !== "publish fence";
    this.#replicas = [this.#newReplica(), this.#newReplica()];
    for (const { instance, consumer } of setting.consumers) {
      this.#bus.consume({ consumer, deliver: this.#toEitherReplica(instance, consumer.lane) });
    }
    for (const cluster of this.#clusters.keys()) this.#startBridge(cluster);
  }

  async play({ actions, calmMs = 0, turbulence, loss }: Schedule): Promise<Violation | undefined> {
    const timeline = this.#timeline;
    const referee = this.#referee;
    const endMs = START_MS + (actions.at(-1)?.atMs ?? 0);
    this.#bus.loss = loss;
    timeline.after(START_MS + calmMs, () => {
      timeline.turbulence = turbulence;
    });
    for (const action of actions) timeline.after(START_MS + action.atMs, () => this.#perform(action));
    timeline.after(endMs + CALM_AFTER_MS, () => {
      timeline.turbulence = 0;
    });
    await timeline.run(endMs + SETTLE_MS, () => referee.violation !== undefined);
    referee.inspect();
    if (this.#lastWriteAt > endMs + SETTLE_MS - QUIET_MS) referee.blow("writes stop", "they go on minutes later");
    return referee.violation;
  }

  #perform(action: Action): void {
    const { does, link, which, forMs } = action;
    const tenant = this.#tenants[link] as Tenant;
    this.#revision++;
    const target = { tenant, which, revision: this.#revision };
    const effects = {
      ...podWork(target, this.#kubelet),
      ...widgetWork(target, this.#operator),
      ...serviceWork(target),
      ...claimWork(target),
      ...this.#faults(action, SIDES[which] === "host" ? HOST : tenant.name),
    };
    this.#trace(`* ${does} (${tenant.name}, ${which}, ${forMs} ms)`);
    effects[does]();
  }

  #faults({ which, forMs }: Action, cluster: string): Record<Fault, () => void> {
    return {
      "crash before a write": () => {
        this.#crashIn.before = forMs % 4;
      },
      "crash after a write": () => {
        this.#crashIn.after = forMs % 4;
      },
      "crash replica": () => this.#replicas[which]?.crash(),
      "freeze replica": () => this.#replicas[which]?.freeze(forMs),
      "freeze before a write": () => {
        this.#freeze = { writesLeft: forMs % 4, forMs };
      },
      "erase state": () => this.#eraseState(),
      "expire tombstones": () => this.#bus.expireTombstones(),
      "stall watches": () => this.#bridges.get(cluster)?.stall(forMs),
      "stall the claims' watch": () => this.#bridges.get(cluster)?.stall(forMs, VOLUME_CLAIM),
      "stall the volumes' watch": () => this.#bridges.get(cluster)?.stall(forMs, PERSISTENT_VOLUME),
      "lose watches": () => this.#bridges.get(cluster)?.loseWatches(forMs),
      "replace bridge": () => {
        this.#bridges.get(cluster)?.end();
        this.#timeline.after(Math.min(forMs, FAILOVER_MS), () => this.#startBridge(cluster));
      },
    };
  }

  #eraseState(): void {
    this.#bus.erase();
    this.#referee.busWasErased = true;
    for (const cluster of this.#clusters.keys()) {
      this.#timeline.after(this.#timeline.random.below(3000), () => this.#bridges.get(cluster)?.reopen());
    }
  }

  /** A frozen replica takes its share of the deliveries too. */
  #toEitherReplica(instance: Instance, lane: Lane): Subscription["deliver"] {
    return (stored, ack) => {
      const replica = this.#timeline.random.pick(this.#replicas);
      replica.receive(() => {
        if (stored.event) replica.workerAt(instance).receive(lane, stored, stored.event, ack);
      });
      return { isKeptUp: () => replica.isRunning };
    };
  }

  #addCluster(name: string): MemoryCluster {
    let count = 0;
    const newUid = (): string => {
      count++;
      return `${name}-${count}`;
    };
    const cluster = new AdmittingCluster({ now: this.#timeline.now, newUid, withStatusSubresource: [WIDGET] });
    this.#clusters.set(name, cluster);
    return cluster;
  }

  #addStorage(host: MemoryCluster): void {
    const timeline = this.#timeline;
    host.set(hostClass("Delete"));
    host.set(hostClass("Retain"));
    new Provisioner(timeline, host);
    for (const cluster of this.#clusters.values()) new VolumeController(timeline, cluster);
    for (const { cluster } of this.#tenants) runScheduler(timeline, cluster);
  }

  #clusterNamed(name: string): MemoryCluster {
    return this.#clusters.get(name) as MemoryCluster;
  }

  /** It takes over from the cluster's last bridge. */
  #startBridge(cluster: string): void {
    const table = this.#setting.tables.get(cluster) as RoutingTable;
    this.#bridges.get(cluster)?.end();
    const { without } = this.#options;
    const disguise = without && GUARDS[without].disguise;
    const bridge = new SimulatedBridge(this.#timeline, this.#clusterNamed(cluster), this.#bus, table, disguise);
    this.#bridges.set(cluster, bridge);
  }

  #newReplica(): Replica {
    return new Replica({
      timeline: this.#timeline,
      setting: this.#setting,
      bus: this.#bus,
      without: this.#options.without,
      clusterNamed: (name) => this.#clusterNamed(name),
      onWrite: (write, perform) => {
        this.#lastWriteAt = this.#timeline.elapsed;
        this.#referee.write = write;
        const answer = perform();
        this.#referee.write = undefined;
        return answer;
      },
      crashesNow: (when) => {
        const writesLeft = this.#crashIn[when];
        this.#crashIn[when] = writesLeft - 1;
        return writesLeft === 0;
      },
      freezesForMs: () => {
        const { writesLeft, forMs } = this.#freeze;
        this.#freeze.writesLeft = writesLeft - 1;
        return writesLeft === 0 ? forMs : 0;
      },
      onCrash: (replica) => {
        this.#trace("  a replica crashes");
        this.#replicas[this.#replicas.indexOf(replica)] = this.#newReplica();
      },
    });
  }

  #traceChanges(): void {
    for (const cluster of this.#clusters.values()) {
      cluster.onChange((change, object) => {
        this.#trace(`  ${this.#referee.write ? "podferry: " : ""}${change} ${describe(object)}`);
      });
    }
  }

  #trace(line: string): void {
    this.#options.trace?.(line, this.#timeline.elapsed);
  }
}
