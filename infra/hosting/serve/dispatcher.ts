import { Bus, BusUnavailable } from "../../../shared/bus/mod.ts";
import type { ClusterConfig, Config } from "../../../shared/config/mod.ts";
import { type Logger, messageOf } from "../../../shared/diagnostics/mod.ts";
import { sameKind } from "../../../shared/k8s/mod.ts";
import { KubeClient } from "../../../shared/kube/mod.ts";
import type { LinkState } from "../../../shared/link/monitor.ts";
import { type CloudEvent, clusterOf } from "../../../shared/protocol/mod.ts";
import { type Instance, instancesOf } from "../../../shared/routing/instances.ts";
import type { NamedFunction } from "../../../shared/routing/mod.ts";
import type { Environment } from "../../../shared/runtime/environment.ts";
import { eventFor, type ReconcileRequest, reconcile, requestsFor } from "../../../shared/runtime/mod.ts";
import type { Outcome, Trigger } from "../../../shared/sdk/mod.ts";
import { Site } from "../../../shared/site/site.ts";
import { natsOf } from "../../up/embedded-nats.ts";
import { HttpError, type KeyedEvent } from "../http/binding.ts";
import { linkStateOnDemand } from "./link-state.ts";

/** Runs one function for the events that are posted to it, in the context that it would have in `up`. */
export class Dispatcher {
  readonly #fn: NamedFunction;
  readonly #config: Config;
  readonly #log: Logger;
  readonly #instances: Instance[];
  readonly #clients = new Map<string, KubeClient>();
  readonly #sites = new Map<string, Site>();
  readonly #linkStates = new Map<string, () => Promise<LinkState>>();
  #bus?: Promise<Bus>;

  /** Throws unless it has the credentials of a cluster on the function's own side. It needs no others. */
  constructor(fn: NamedFunction, config: Config, log: Logger) {
    this.#fn = fn;
    this.#config = config;
    this.#log = log;
    this.#instances = instancesOf(fn, config.links);
    const failures: unknown[] = [];
    for (const name of new Set(this.#instances.map(({ cluster }) => cluster))) {
      try {
        this.#clientOf(name);
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0 && this.#clients.size === 0) throw failures[0];
    for (const failure of failures) log.warn(`its events are refused until this is mended: ${messageOf(failure)}`);
    this.#connect().catch((error) => log.warn(`${messageOf(error)}; trying again with each event`));
  }

  async dispatch({ podferrykey, ...sent }: KeyedEvent, linkTriggers: Trigger[]): Promise<Outcome> {
    const environment = await this.#environmentFor(this.#instanceFor(sent), linkTriggers);
    const requests =
      podferrykey === undefined
        ? this.#requestsFor(environment, sent)
        : [{ key: podferrykey, event: eventFor(environment, sent) }];
    const outcomes: Outcome[] = [];
    for (const request of requests) {
      // With no cache, whatever the function reads comes from the bus or a cluster, and never from the caller.
      const { outcome } = await reconcile(environment, request).catch((error) => {
        environment.log.warn({ key: request.key }, messageOf(error));
        throw error;
      });
      outcomes.push(outcome);
    }
    return mostUrgent(outcomes);
  }

  async close(): Promise<void> {
    for (const client of this.#clients.values()) client.close();
    await (await this.#bus?.catch(() => undefined))?.close();
  }

  #instanceFor(event: CloudEvent): Instance {
    const { data, link } = event;
    const { name, definition } = this.#fn;
    if (!definition.on.some((trigger) => sameKind(trigger, data))) {
      throw new HttpError(422, `${name} takes no event about a ${data.apiVersion} ${data.kind}`);
    }
    const cluster = clusterOf(event);
    const atLinks = this.#instances.filter((instance) =>
      link ? instance.link?.name === link : instance.link?.tenant === cluster || instance.link?.host === cluster,
    );
    const atCluster = this.#instances.filter((instance) => !instance.link && instance.cluster === cluster);
    const [instance, ...others] =
      [link ? atLinks : atCluster, atCluster, atLinks].find(({ length }) => length > 0) ?? [];
    if (others.length > 0) throw new HttpError(422, `${cluster} is in several links: name one in the attribute "link"`);
    if (instance) return instance;
    throw new HttpError(422, `the config of ${name} has no ${link ? `link ${link}` : `link with ${cluster}`}`);
  }

  #requestsFor(environment: Environment, event: CloudEvent): ReconcileRequest[] {
    try {
      return requestsFor(environment, event);
    } catch (error) {
      throw new HttpError(422, `${this.#fn.name} finds no keys in the event: ${messageOf(error)}`);
    }
  }

  async #environmentFor(instance: Instance, linkTriggers: Trigger[]): Promise<Environment> {
    const site = await this.#siteOf(instance.cluster);
    // Of the other functions, an emit needs to know only what those at the links subscribe to.
    const others: NamedFunction = {
      ...this.#fn,
      links: undefined,
      definition: { on: linkTriggers, perLink: true, handle() {} },
    };
    if (!instance.link) return site.environmentFor(instance, [others]);

    const ask = this.#linkStates.get(instance.link.name) ?? linkStateOnDemand(site, instance.link, instance.side);
    this.#linkStates.set(instance.link.name, ask);
    const state = await ask().catch((error): LinkState => ({ is: "stopped", why: messageOf(error) }));
    if (state.is === "open") return site.environmentFor(instance, [others], state.link);
    const why = state.is === "stopped" ? state.why : "one of its bridges is silent; is podferry up running?";
    throw new HttpError(503, `the link ${instance.link.name} is not open: ${why}`);
  }

  async #siteOf(cluster: string): Promise<Site> {
    let client: KubeClient;
    try {
      client = this.#clientOf(cluster);
    } catch (error) {
      throw new HttpError(503, `${this.#fn.name} has no credentials for ${cluster}: ${messageOf(error)}`);
    }
    const bus = await this.#connect().catch((error) => Promise.reject(new HttpError(503, messageOf(error))));
    const config = this.#config.clusters[cluster] as ClusterConfig;
    const site = this.#sites.get(cluster) ?? new Site(config, client, bus, this.#log);
    this.#sites.set(cluster, site);
    return site;
  }

  #clientOf(cluster: string): KubeClient {
    const client = this.#clients.get(cluster) ?? KubeClient.connect(this.#config.clusters[cluster] as ClusterConfig);
    this.#clients.set(cluster, client);
    return client;
  }

  #connect(): Promise<Bus> {
    const dial = async (): Promise<Bus> => {
      const nats = natsOf(this.#config);
      if (!nats) throw new BusUnavailable("the config has no nats.url, and no podferry up runs a NATS for it here");
      return Bus.connect(nats, this.#log);
    };
    this.#bus ??= dial().catch((error) => {
      this.#bus = undefined;
      throw error;
    });
    return this.#bus;
  }
}

/** One answer stands for all of an event's keys. */
function mostUrgent(outcomes: Outcome[]): Outcome {
  const delays = outcomes.flatMap((outcome) => (outcome && "againInMs" in outcome ? outcome.againInMs : []));
  const waiting = outcomes.find((outcome) => outcome && "waitingFor" in outcome);
  return waiting ?? (delays.length > 0 ? { againInMs: Math.min(...delays) } : undefined);
}
