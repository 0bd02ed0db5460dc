import { nodeObject } from "../../infra/lab/node-object.ts";
import { CONFIG_MAP, isKind, type KubeObject, NAMESPACE, NODE, POD, type Pod } from "../../shared/k8s/mod.ts";
import { SIDES, type Side } from "../../shared/protocol/mod.ts";
import { consumersOf, type Instance } from "../../shared/routing/mod.ts";
import { MemoryCluster } from "../../shared/testing/memory/mod.ts";
import { type Guard, WITHOUT } from "./guards.ts";
import { Kubelet } from "./kubelet.ts";
import { Referee, summaryOf, type Violation } from "./referee.ts";
import { Replica } from "./replica.ts";
import type { Action, Schedule } from "./schedule.ts";
import { HOME, INSTANCES, NODE_NAME, PLANS } from "./setting.ts";
import { SimulatedBridge } from "./simulated-bridge.ts";
import { SimulatedBus, type Subscription } from "./simulated-bus.ts";
import { Timeline } from "./timeline.ts";

export interface Options {
  without?: Guard;
  /** Hears of each action and of each change in a cluster. */
  trace?(line: string): void;
}

const START_MS = 300;
const FAILOVER_MS = 5000;
/** Time for the longest fault to end and the longest back-off to pass, and less than a tombstone's life. */
const SETTLE_MS = 240_000;
const QUIET_MS = 60_000;

/** Plays one schedule, and returns the first invariant that it breaks. */
export function simulate(schedule: Schedule, options: Options = {}): Promise<Violation | undefined> {
  const timeline = new Timeline(schedule.seed);
  return timeline.govern(() => new Simulation(timeline, options).play(schedule));
}

/** Two clusters, a bus, their bridges, and two replicas of the functions. */
class Simulation {
  readonly #timeline: Timeline;
  readonly #options: Options;
  readonly #clusters: Record<Side, MemoryCluster>;
  readonly #bus: SimulatedBus;
  readonly #referee: Referee;
  readonly #kubelet: Kubelet;
  readonly #bridges: Record<Side, SimulatedBridge>;
  readonly #replicas: Replica[];
  /** How many more writes pass before one is a replica's last. */
  readonly #crashIn = { before: -1, after: -1 };
  #revision = 0;
  #lastWriteAt = 0;

  constructor(timeline: Timeline, options: Options) {
    [this.#timeline, this.#options] = [timeline, options];
    this.#clusters = { tenant: this.#newCluster("tenant"), host: this.#newCluster("host") };
    const { tenant, host } = this.#clusters;
    tenant.set({ ...NAMESPACE, metadata: { name: HOME.tenant } });
    tenant.set({ ...CONFIG_MAP, metadata: { namespace: HOME.tenant, name: "settings" }, data: { revision: "0" } });
    host.set(nodeObject(NODE_NAME, {}));
    this.#referee = new Referee(timeline, this.#clusters);
    this.#kubelet = new Kubelet(timeline, host);
    this.#bus = new SimulatedBus(timeline);
    this.#bus.hasFence = options.without !== "publish fence";
    this.#replicas = [this.#newReplica(), this.#newReplica()];
    for (const instance of INSTANCES) {
      for (const consumer of consumersOf(instance))
        this.#bus.subscribe({ consumer, deliver: this.#sharer(instance, consumer) });
    }
    this.#bridges = { tenant: this.#newBridge("tenant"), host: this.#newBridge("host") };
  }

  async play({ actions, turbulence }: Schedule): Promise<Violation | undefined> {
    const [timeline, referee] = [this.#timeline, this.#referee];
    const endMs = START_MS + (actions.at(-1)?.atMs ?? 0);
    timeline.after(START_MS, () => Object.assign(timeline, { turbulence }));
    for (const action of actions) timeline.after(START_MS + action.atMs, () => this.#perform(action));
    timeline.after(endMs + 20_000, () => Object.assign(timeline, { turbulence: 0 }));
    await timeline.run(endMs + SETTLE_MS, () => referee.violation !== undefined);
    referee.inspect();
    if (this.#lastWriteAt > endMs + SETTLE_MS - QUIET_MS) referee.blow("writes stop", "they go on minutes later");
    return referee.violation;
  }

  #perform({ does, which, forMs }: Action): void {
    const [timeline, { tenant, host }] = [this.#timeline, this.#clusters];
    const [name, side, revision] = [`pod-${which}`, SIDES[which] as Side, String(++this.#revision)];
    const pod = tenant.peek(POD, { namespace: HOME.tenant, name });
    const hostPod = host.peek(POD, { namespace: HOME.host, name });
    const relabel = { metadata: { labels: { revision } } };
    const effects: Record<Action["does"], () => unknown> = {
      "create pod": () => pod ?? tenant.create(newPod(name, which === 1)),
      "delete pod": () => pod && tenant.delete(pod),
      "force-delete pod": () => pod && tenant.delete(pod, { gracePeriodSeconds: 0 }),
      "replace pod": () => [effects["force-delete pod"](), tenant.create(newPod(name, which === 1))],
      "relabel pod": () => pod && tenant.patch(pod, relabel),
      "restart container": () => hostPod && this.#kubelet.restart(hostPod),
      "finish host pod": () => hostPod && this.#kubelet.finish(hostPod),
      "evict host pod": () => hostPod && host.delete(hostPod),
      "force-delete host pod": () => hostPod && host.delete(hostPod, { gracePeriodSeconds: 0 }),
      "relabel node": () => host.patch({ ...NODE, metadata: { name: NODE_NAME } }, relabel),
      "change config": () => tenant.all(CONFIG_MAP).map((each) => tenant.patch(each, { data: { revision } })),
      "crash before a write": () => Object.assign(this.#crashIn, { before: forMs % 4 }),
      "crash after a write": () => Object.assign(this.#crashIn, { after: forMs % 4 }),
      "crash replica": () => this.#replicas[which]?.crash(),
      "freeze replica": () => this.#replicas[which]?.freeze(forMs),
      "expire tombstones": () => this.#bus.expireTombstones(),
      "stall watches": () => this.#bridges[side].stall(forMs),
      "lose watches": () => this.#bridges[side].loseWatches(forMs),
      "erase state": () => {
        this.#bus.erase();
        this.#referee.busWasErased = true;
        for (const each of SIDES) timeline.after(timeline.random.below(3000), () => this.#bridges[each].reopen());
      },
      "replace bridge": () => {
        this.#bridges[side].end();
        timeline.after(Math.min(forMs, FAILOVER_MS), () => {
          this.#bridges[side].end();
          this.#bridges[side] = this.#newBridge(side);
        });
      },
    };
    this.#trace(() => `* ${does} (${which}, ${forMs} ms)`);
    effects[does]();
  }

  /** Each delivery goes to either replica, frozen or not. */
  #sharer(instance: Instance, { lane }: Subscription["consumer"]): Subscription["deliver"] {
    return (stored, receipt) => {
      const replica = this.#timeline.random.pick(this.#replicas);
      replica.receive(() => stored.event && replica.workerAt(instance).receive(lane, stored, stored.event, receipt));
      return { isKeptUp: () => replica.isRunning };
    };
  }

  #newCluster(side: Side): MemoryCluster {
    let count = 0;
    const cluster = new MemoryCluster({ now: this.#timeline.now, newUid: () => `${side}-${++count}` });
    cluster.onChange((change, object) => {
      const author = (): string => (this.#referee?.sentAt === undefined ? "" : "podferry: ");
      this.#trace(() => `  ${author()}${change} ${describe(object)}`);
    });
    return cluster;
  }

  #newBridge(side: Side): SimulatedBridge {
    return new SimulatedBridge(this.#timeline, this.#clusters[side], this.#bus, PLANS[side]);
  }

  #newReplica(): Replica {
    const { without } = this.#options;
    return new Replica({
      timeline: this.#timeline,
      bus: this.#bus,
      clusters: this.#clusters,
      weaken: without ? WITHOUT[without] : (environment) => environment,
      onWrite: (sentAt, write) => {
        [this.#referee.sentAt, this.#lastWriteAt] = [sentAt, this.#timeline.elapsed];
        const answer = write();
        this.#referee.sentAt = undefined;
        return answer;
      },
      crashesNow: (moment) => this.#crashIn[moment]-- === 0,
      onCrash: (replica) => {
        this.#trace(() => "  a replica crashes");
        this.#replicas[this.#replicas.indexOf(replica)] = this.#newReplica();
      },
    });
  }

  #trace(line: () => string): void {
    this.#options.trace?.(`${String(Math.round(this.#timeline.elapsed)).padStart(7)} ms ${line()}`);
  }
}

function newPod(name: string, mountsConfig: boolean): Pod {
  const volumes = mountsConfig ? [{ name: "settings", configMap: { name: "settings" } }] : undefined;
  const spec = {
    nodeName: NODE_NAME,
    restartPolicy: "OnFailure",
    containers: [
      { name: "app", image: "app", volumeMounts: volumes?.map(({ name }) => ({ name, mountPath: "/etc/app" })) },
    ],
    volumes,
  };
  return { ...POD, metadata: { namespace: HOME.tenant, name, labels: { revision: "0" } }, spec };
}

function describe(object: KubeObject): string {
  const { name, uid, deletionTimestamp } = object.metadata;
  const state = isKind(POD, object) ? ` ${summaryOf(object)}` : "";
  return `${object.kind} ${name} (${uid})${state}${deletionTimestamp ? ", terminating" : ""}`;
}
