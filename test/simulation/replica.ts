import { BusUnavailable, type State, StateStream } from "../../shared/bus/mod.ts";
import { ApiError } from "../../shared/k8s/mod.ts";
import { type Lane, linkLane, otherSide, type Side } from "../../shared/protocol/mod.ts";
import { Authoriser } from "../../shared/routing/authoriser.ts";
import { type Instance, linkLaneOf } from "../../shared/routing/mod.ts";
import { inTenantNames } from "../../shared/runtime/context/in-tenant-names.ts";
import type { Cluster, Environment, Peer } from "../../shared/runtime/mod.ts";
import { Worker } from "../../shared/runtime/worker.ts";
import { FUNCTIONS, LINK } from "./setting.ts";
import { SILENT } from "./silent.ts";
import type { SimulatedBus } from "./simulated-bus.ts";
import type { Timeline } from "./timeline.ts";

export interface Surroundings {
  timeline: Timeline;
  bus: SimulatedBus;
  clusters: Record<Side, Cluster>;
  /** Changes a function's environment, to take a guard out of it. */
  weaken(environment: Environment): Environment;
  /** Makes a write on arrival, so that its effects are known to be podferry's. */
  onWrite<T>(sentAt: number, write: () => T): T;
  /** Asked at each write, before and after. */
  crashesNow(moment: "before" | "after"): boolean;
  onCrash(replica: Replica): void;
}

const TO_BUS = { timeoutMs: 5000, failure: (): Error => new BusUnavailable("no answer in time") };
const TO_API = { timeoutMs: 30_000, failure: (): Error => new ApiError(503, "ServiceUnavailable", "try again") };
const NEVER = new Promise<never>(() => {});

/** One process with the real workers of every function. Each request that it makes can be slow, fail, or be its last. */
export class Replica {
  readonly #around: Surroundings;
  readonly #workers = new Map<Instance, Worker>();
  readonly #states = new Map<string, State>();
  #isDead = false;
  #frozenUntil = 0;

  constructor(around: Surroundings) {
    this.#around = around;
  }

  get isRunning(): boolean {
    return !this.#isDead && this.#around.timeline.elapsed >= this.#frozenUntil;
  }

  crash(): void {
    this.#isDead = true;
    this.#around.onCrash(this);
  }

  freeze(forMs: number): void {
    this.#frozenUntil = Math.max(this.#frozenUntil, this.#around.timeline.elapsed + forMs);
  }

  /** Something arrives from the network. */
  receive(handle: () => void, delayMs = this.#around.timeline.latency()): void {
    const { timeline } = this.#around;
    timeline.after(delayMs, () => {
      if (this.isRunning) handle();
      else if (!this.#isDead) this.receive(handle, this.#frozenUntil - timeline.elapsed + timeline.random.next());
    });
  }

  workerAt(instance: Instance): Worker {
    const worker = this.#workers.get(instance) ?? new Worker(this.#around.weaken(this.#environmentFor(instance)));
    this.#workers.set(instance, worker);
    return worker;
  }

  #environmentFor(instance: Instance): Environment {
    return {
      instance,
      link: LINK,
      peer: this.#peer(otherSide(instance.side)),
      cluster: this.#cluster(instance.side),
      functions: FUNCTIONS,
      state: (lane) => this.#state(lane),
      now: this.#around.timeline.now,
      log: SILENT,
      onDamage(lane, subject) {
        throw new Error(`${subject} of ${lane.id} is damaged`);
      },
    };
  }

  #state(lane: Lane): State {
    const state =
      this.#states.get(lane.id) ??
      new StateStream(
        this.#around.bus.connect((request) => this.#ask(request, TO_BUS)),
        lane,
      );
    this.#states.set(lane.id, state);
    return state;
  }

  #cluster(side: Side): Cluster {
    const cluster = this.#around.clusters[side];
    return {
      resource: (kind) => cluster.resource(kind),
      get: (kind, name) => this.#ask(() => cluster.get(kind, name)),
      list: (kind, query) => this.#ask(() => cluster.list(kind, query)),
      create: (object, options) => this.#write(() => cluster.create(object, options)),
      apply: (object) => this.#write(() => cluster.apply(object)),
      patch: (object, patch, options) => this.#write(() => cluster.patch(object, patch, options)),
      delete: (object, options) => this.#write(() => cluster.delete(object, options)),
    };
  }

  /** The relay, with the real authoriser at its other end. */
  #peer(side: Side): Peer {
    const { clusters, bus } = this.#around;
    const cluster = side === "host" ? inTenantNames(clusters.host, LINK.tenant) : clusters.tenant;
    const own = new StateStream(
      bus.connect(async (request) => request()),
      linkLane(LINK, side),
    );
    const authoriser = new Authoriser(linkLaneOf(LINK, side, FUNCTIONS), (subject) => own.read(subject), cluster);
    return {
      get: (kind, name) => this.#ask(() => authoriser.get(kind, name)),
      list: (kind, query) => this.#ask(() => authoriser.list(kind, query)),
      tokens: () => Promise.reject(new Error("no simulated pod mounts a token")),
    };
  }

  #write<T>(write: () => Promise<T>): Promise<T> {
    const { timeline, crashesNow, onWrite } = this.#around;
    if (this.#isDead) return NEVER;
    if (crashesNow("before")) {
      this.crash();
      return NEVER;
    }
    const sentAt = timeline.elapsed;
    return this.#ask(() => {
      const answer = onWrite(sentAt, write);
      if (!this.#isDead && crashesNow("after")) this.crash();
      return answer;
    });
  }

  /** A request and its answer each take their time. A failure may come in place of either, so it may hide an effect. */
  #ask<T>(request: () => T | Promise<T>, { timeoutMs, failure } = TO_API): Promise<T> {
    const { timeline } = this.#around;
    const fails = (): boolean => timeline.random.chance(timeline.turbulence / 10);
    const deadline = timeline.elapsed + timeoutMs;
    if (this.#isDead) return NEVER;
    return new Promise((resolve, reject) => {
      timeline.after(timeline.latency(), () => {
        const answer = fails() ? Promise.reject(failure()) : Promise.resolve(request());
        answer.catch(() => {});
        this.receive(() => (timeline.elapsed > deadline || fails() ? reject(failure()) : resolve(answer)));
      });
    });
  }
}
