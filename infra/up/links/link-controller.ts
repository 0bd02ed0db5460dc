import { inStep, linkedAbort, pause } from "../../../shared/async/mod.ts";
import { type LinkObject, shardOf, tenantOf } from "../../../shared/config/links/mod.ts";
import type { ClusterConfig, Config, LinksFrom } from "../../../shared/config/mod.ts";
import type { Logger } from "../../../shared/diagnostics/mod.ts";
import { KubeClient } from "../../../shared/kube/mod.ts";
import { TIMERS } from "../../../shared/policy/mod.ts";
import { OwnRights } from "../../commands/inspect/own-rights.ts";
import { whyNoLinks } from "../../commands/inspect/read-links.ts";
import type { LoadedFunction } from "../../hosting/load-functions.ts";
import type { Running } from "../health/readiness.ts";
import { type Admitted, LinkAdmitter } from "./link-admitter.ts";
import { LinkKeeper, type Round } from "./link-keeper.ts";
import { LinkSource } from "./link-source.ts";

/** Links that are applied together are deployed together. */
const GATHER_MS = 200;

export interface LinkControllerOptions {
  /** The process reports on the Links of this shard. */
  shard?: string;
  running(): Running;
  /** Has the Links admitted anew, and deployed. */
  redeploy(): void;
  log: Logger;
}

/** Follows the Links that a config names: it has them deployed, and keeps their status. */
export class LinkController {
  readonly #options: LinkControllerOptions;
  readonly #source: LinkSource;
  readonly #life: AbortController;
  readonly #admitter = new LinkAdmitter();
  /** By the Link's UID. */
  #keepers = new Map<string, LinkKeeper>();
  #wanted: LinkObject[] = [];
  #file: Config;
  #problems: Admitted["problems"] = new Map();
  #loggedProblem?: string;
  #following?: Promise<void>;

  /** Throws if the kubeconfig of the cluster that has the Links cannot be used. */
  constructor(file: Config, options: LinkControllerOptions, signal: AbortSignal) {
    const { cluster, namespace } = file.linksFrom as LinksFrom;
    this.#file = file;
    this.#options = options;
    this.#source = new LinkSource(KubeClient.connect(file.clusters[cluster] as ClusterConfig), namespace);
    this.#life = linkedAbort(signal);
  }

  /** Resolves once the Links are listed, or that has failed or taken too long. */
  async list(): Promise<void> {
    const source = this.#source;
    const { signal } = this.#life;
    void source.run(signal).finally(() => source.client.close());
    const deadline = performance.now() + TIMERS.linkListPatienceMs;
    while (!source.isTried && performance.now() < deadline && !signal.aborted) {
      await source.changes.wait(deadline - performance.now(), signal);
    }
    this.#wanted = await source.wanted();
  }

  /** The Links on which this process reports. */
  get own(): LinkObject[] {
    return this.#source.links.filter((each) => this.#isOwn(each));
  }

  stop(): void {
    this.#life.abort();
  }

  /** From the first call on, it has each change deployed. */
  admit(file: Config, functions: LoadedFunction[]): Admitted {
    this.#following ??= this.#run(this.#life.signal);
    const admitted = this.#admitter.admit(file, functions, this.#wanted, this.#source.secrets);
    this.#file = file;
    this.#problems = admitted.problems;
    return admitted;
  }

  async #run(signal: AbortSignal): Promise<void> {
    let deployed = "";
    while (!signal.aborted) {
      // Each status is about the spec that is deployed, so the Links are taken before anything is awaited.
      const { links } = this.#source;
      this.#wanted = await this.#source.wanted();
      const inputs = this.#inputs();
      if (signal.aborted) return;
      if (inputs !== deployed) this.#options.redeploy();
      deployed = inputs;
      this.#keep(links, signal);
      this.#logProblem();
      const pace = this.#options.running().bus?.pace;
      await this.#source.changes.wait(inStep(pace?.of("linkRoundMs") ?? TIMERS.linkRoundMs), signal);
      const gatherMs = GATHER_MS * (pace?.slowdown ?? 1);
      if (this.#source.links.some((each, at) => each !== links[at])) await pause(gatherMs, signal);
    }
  }

  /** All that an admission depends on, besides the file. */
  #inputs(): string {
    const { secrets } = this.#source;
    const ofLinks = this.#wanted.map(({ metadata, status }) => [metadata.uid, metadata.generation, status?.clusterId]);
    const versions =
      typeof secrets === "string" ? secrets : [...secrets.values()].map(({ metadata }) => metadata.resourceVersion);
    return `${ofLinks} ${versions}`;
  }

  #keep(links: LinkObject[], signal: AbortSignal): void {
    const { running, log } = this.#options;
    let hostRights: OwnRights | undefined;
    const round: Round = {
      running: running(),
      problems: this.#problems,
      hostRights: () => (hostRights ??= new OwnRights(this.#source.client)),
      tenantOf: (object) => tenantOf(object, this.#file, this.#source.secrets),
      signal,
    };
    const before = this.#keepers;
    this.#keepers = new Map();
    for (const object of links.filter((each) => this.#isOwn(each))) {
      const { uid = "" } = object.metadata;
      const keeper = before.get(uid) ?? new LinkKeeper(this.#source, log);
      this.#keepers.set(uid, keeper);
      keeper.keep(object, round);
    }
  }

  #isOwn(object: LinkObject): boolean {
    return shardOf(object, this.#file.linksFrom as LinksFrom) === this.#options.shard;
  }

  #logProblem(): void {
    const { problem } = this.#source;
    if (problem && !this.#loggedProblem) {
      this.#options.log.warn(`${whyNoLinks(this.#file, problem)}. The links that run stay as they are`);
    }
    this.#loggedProblem = problem;
  }
}
