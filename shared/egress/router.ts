import { isIP } from "node:net";
import { Notifier } from "../async/mod.ts";
import { ENDPOINT_SLICE, type Kind, type KubeObject, NODE, POD, SERVICE } from "../k8s/mod.ts";
import { type FollowOptions, follow, type KubeClient } from "../kube/mod.ts";
import { Rejection } from "../kubelet/rejection.ts";
import type { LinkConfig } from "../policy/mod.ts";
import { Addresses } from "./addresses.ts";
import { Balancer } from "./balancer.ts";
import { type Route, routeTo } from "./route.ts";
import type { Table } from "./table.ts";
import type { Target } from "./target.ts";

/** The controller's own slices only repeat what a Service's selector says. */
const NOT_FROM_SELECTORS = "endpointslice.kubernetes.io/managed-by!=endpointslice-controller.k8s.io";
const FIRST_LIST_MS = 10_000;

/**
 * Routes connections from what it has watched, so that one costs the tenant no request. It has watches of its own,
 * because the bridge's run only in the leader, which may be on another machine than the socket.
 */
export class Router {
  readonly balancer = new Balancer();
  readonly #tenant: KubeClient;
  readonly #links: () => LinkConfig[];
  readonly #warn: (problem: string) => void;
  readonly #addresses = new Addresses();
  readonly #progress = new Notifier();
  /** Slices serve only Services without a selector, so nothing else waits for a list of them that fails. */
  #slicesFailed = false;

  constructor(tenant: KubeClient, links: () => LinkConfig[], warn: (problem: string) => void) {
    this.#tenant = tenant;
    this.#links = links;
    this.#warn = warn;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { nodes, pods, services, slices } = this.#addresses;
    await Promise.all([
      this.#follow(NODE, nodes, { signal }),
      this.#follow(POD, pods, { signal }),
      this.#follow(SERVICE, services, { signal }),
      this.#follow(ENDPOINT_SLICE, slices, { signal, labelSelector: NOT_FROM_SELECTORS }),
    ]);
  }

  async route(target: Target, signal: AbortSignal): Promise<Route> {
    if (isIP(target.host)) await this.#untilListed(signal);
    const route = routeTo(target, this.#addresses, this.#links());
    return route.service ? { ...route, backends: this.balancer.order(route.service, route.backends) } : route;
  }

  /** Half a list could make an address look like one pod's alone. */
  async #untilListed(signal: AbortSignal): Promise<void> {
    const { nodes, pods, services, slices } = this.#addresses;
    const deadline = performance.now() + FIRST_LIST_MS;
    while (!(nodes.isListed && pods.isListed && services.isListed && (slices.isListed || this.#slicesFailed))) {
      const leftMs = deadline - performance.now();
      if (leftMs <= 0 || signal.aborted) {
        throw new Rejection(503, `podferry has not listed ${this.#tenant.name}'s nodes, pods and Services yet`);
      }
      await this.#progress.wait(leftMs, signal);
    }
  }

  #follow<T extends KubeObject, Entry>(kind: Kind<T>, table: Table<T, Entry>, options: FollowOptions): Promise<void> {
    return follow(this.#tenant, kind, options, {
      listing: () => table.listing(),
      changed: (object) => table.changed(object),
      deleted: (object) => table.deleted(object),
      listed: () => {
        table.listed();
        this.#progress.send();
      },
      failed: ({ message }) => {
        this.#slicesFailed ||= kind.kind === ENDPOINT_SLICE.kind;
        this.#progress.send();
        this.#warn(`cannot watch each ${kind.kind}: ${message}`);
      },
    });
  }
}
