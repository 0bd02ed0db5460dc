import { pause } from "../../shared/async/mod.ts";
import type { Config } from "../../shared/config/mod.ts";
import { type Logger, messageOf, UsageError } from "../../shared/diagnostics/mod.ts";
import type { KubeClient } from "../../shared/kube/mod.ts";
import { TIMERS } from "../../shared/policy/mod.ts";
import { type ConfigFaults, type Deployment, identify, type Sites, twoNamesProblem } from "../../shared/site/mod.ts";
import { apiServerProblem } from "./api-server-reach.ts";
import { type Connections, closeAll, connectClusters } from "./connect-clusters.ts";
import { type Prepared, prepare } from "./prepare.ts";
import type { ShareFlags } from "./share.ts";

/** Keeps a runtime on the last config that was valid. A cluster whose files cannot be used holds up only its own links. */
export class Deployer {
  readonly faults: ConfigFaults = { unusable: new Map() };
  deployment: Deployment;
  /** Clients are held here until there is a runtime to deploy them to, which is once NATS answers. */
  clients: Map<string, KubeClient>;
  readonly #flags: ShareFlags;
  readonly #log: Logger;
  #runtime?: Sites;

  /** Throws a `UsageError` if the config is wrong, or if not one of its links can start. */
  static async start(config: Config, flags: ShareFlags, log: Logger): Promise<Deployer> {
    const prepared = await prepare(config, flags, log);
    const { deployment, unusable } = prepared;
    const canStart = deployment.links.some(({ tenant, host }) => !unusable.has(tenant) && !unusable.has(host));
    if (!canStart && unusable.size > 0) throw new UsageError([...unusable.values()].join("\n"));
    return new Deployer(prepared, flags, log);
  }

  private constructor({ deployment, clients, unusable }: Prepared, flags: ShareFlags, log: Logger) {
    this.deployment = deployment;
    this.clients = clients;
    this.#flags = flags;
    this.#log = log;
    this.#recordUnusable(unusable);
    this.#adviseOn(clients);
  }

  /** Resolves with whether the config that `read` gives is now in use. */
  async reload(read: () => Config): Promise<boolean> {
    let prepared: Prepared;
    try {
      prepared = await prepare(read(), this.#flags, this.#log);
    } catch (error) {
      this.faults.refusedReload = messageOf(error);
      this.#log.error(`the new config is not used, and the old one stays: ${messageOf(error)}`);
      return false;
    }
    this.faults.refusedReload = undefined;
    this.deployment = prepared.deployment;
    this.#deploy(prepared);
    this.#log.info("reloaded the config");
    return true;
  }

  /** Deploys to the runtime, and tries the unusable clusters again until the signal aborts. */
  async run(runtime: Sites, signal: AbortSignal): Promise<void> {
    this.#runtime = runtime;
    runtime.deploy(this.deployment, this.clients);
    this.clients = new Map();
    await pause(TIMERS.unusableClusterRetryMs, signal);
    while (!signal.aborted) {
      if (this.faults.unusable.size > 0) await this.#retry(runtime);
      await pause(TIMERS.unusableClusterRetryMs, signal);
    }
  }

  async #retry(runtime: Sites): Promise<void> {
    const { deployment } = this;
    const { clients, unusable } = connectClusters(deployment, [...this.faults.unusable.keys()]);
    for (const { name, id } of await identify(clients.values())) {
      const twin = runtime.sites.find((site) => site.name !== name && site.probe.clusterId === id);
      if (!id || !twin) continue;
      clients.get(name)?.close();
      clients.delete(name);
      unusable.set(name, twoNamesProblem(twin.name, name));
    }
    // A reload has come meanwhile, and has read every cluster's files for itself.
    if (deployment !== this.deployment) return closeAll(clients);
    for (const cluster of clients.keys()) this.#log.info({ cluster }, `the settings of ${cluster} can be used now`);
    if (clients.size > 0) this.#deploy({ clients, unusable });
    else this.#recordUnusable(unusable);
  }

  #deploy({ clients, unusable }: Connections): void {
    this.#recordUnusable(unusable);
    this.#adviseOn(clients);
    if (this.#runtime) this.#runtime.deploy(this.deployment, clients);
    else this.clients = clients;
  }

  #adviseOn(clients: Connections["clients"]): void {
    const { config, links } = this.deployment;
    for (const [name, { server }] of clients) {
      const isTenant = links.some(({ tenant }) => tenant === name);
      const problem = isTenant && !config.clusters[name]?.apiServer && apiServerProblem(name, server);
      if (problem) this.#log.warn(problem);
    }
  }

  #recordUnusable(unusable: Map<string, string>): void {
    for (const [cluster, problem] of unusable) {
      if (this.faults.unusable.get(cluster) === problem) continue;
      const isRunning = this.#runtime?.sites.some(({ name }) => name === cluster);
      const effect = isRunning ? "runs on as it was" : "has its links down";
      this.#log.error(
        { cluster },
        `${cluster} ${effect}, and is tried again every ${TIMERS.unusableClusterRetryMs / 1000} s: ${problem}`,
      );
    }
    this.faults.unusable = unusable;
  }
}
