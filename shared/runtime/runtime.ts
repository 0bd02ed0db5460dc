import { linkedAbort, untilAborted } from "../async/mod.ts";
import type { Bus } from "../bus/mod.ts";
import type { ClusterConfig } from "../config/mod.ts";
import type { KubeClient } from "../kube/mod.ts";
import type { Logger } from "../model/mod.ts";
import type { Deployment } from "./deployment.ts";
import { serveReports } from "./serve-reports.ts";
import { Site } from "./site.ts";
import { SiteRunner } from "./site-runner.ts";
import { twoNamesProblem } from "./two-names.ts";

interface Running {
  runner: SiteRunner;
  controller: AbortController;
}

/** Runs a deployment until the signal aborts. A new one disturbs only what it changes. */
export class Runtime {
  /** Sees each site before it begins to work. */
  onSite?: (site: Site) => void;
  readonly #bus: Bus;
  readonly #log: Logger;
  readonly #signal: AbortSignal;
  readonly #running = new Map<string, Running>();

  constructor(bus: Bus, log: Logger, signal: AbortSignal) {
    this.#bus = bus;
    this.#log = log;
    this.#signal = signal;
  }

  get sites(): Site[] {
    return [...this.#running.values()].map(({ runner }) => runner.site);
  }

  /** Takes over a client for each of the deployment's clusters, and closes those of clusters that run unchanged. */
  deploy(deployment: Deployment, clients: Map<string, KubeClient>): void {
    for (const [name, running] of this.#running) {
      const { config, client } = running.runner.site;
      const sameConfig = JSON.stringify(config) === JSON.stringify(deployment.config.clusters[name]);
      if (sameConfig && client.server === clients.get(name)?.server) continue;
      this.#running.delete(name);
      void stop(running);
    }
    for (const [name, client] of clients) {
      if (this.#running.has(name)) client.close();
      else this.#start(deployment.config.clusters[name] as ClusterConfig, client);
      this.#running.get(name)?.runner.deploy(deployment);
    }
  }

  async ended(): Promise<void> {
    await untilAborted(this.#signal);
    await Promise.all([...this.#running.values()].map(stop));
  }

  #start(config: ClusterConfig, client: KubeClient): void {
    const controller = linkedAbort(this.#signal);
    const site = new Site(config, client, this.#bus, this.#log);
    this.onSite?.(site);
    serveReports(site, controller.signal);
    const runner = new SiteRunner(site, () => this.#objection(site), controller.signal);
    this.#running.set(config.name, { runner, controller });
  }

  #objection({ name, probe }: Site): string | undefined {
    const twin = this.sites.find((other) => other.name !== name && other.probe.clusterId === probe.clusterId);
    return twin && probe.clusterId ? twoNamesProblem(twin.name, name) : undefined;
  }
}

async function stop({ runner, controller }: Running): Promise<void> {
  controller.abort();
  await runner.ended();
  runner.site.client.close();
}
