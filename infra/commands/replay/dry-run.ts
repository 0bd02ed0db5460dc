import type { Config } from "../../../shared/config/mod.ts";
import type { Logger } from "../../../shared/diagnostics/mod.ts";
import { NAMESPACE, NODE, sameKind } from "../../../shared/k8s/mod.ts";
import type { Link, LinkConfig } from "../../../shared/policy/mod.ts";
import { ANNOTATION, type CloudEvent, otherSide, type Published, type Side } from "../../../shared/protocol/mod.ts";
import { type Instance, runsPerLink } from "../../../shared/routing/mod.ts";
import { type Environment, inTenantNames } from "../../../shared/runtime/mod.ts";
import { type Call, type CallObserver, Calls, idOf } from "./calls.ts";
import { fakeTokens, withFakes } from "./fakes.ts";
import { Past } from "./past.ts";
import type { Routes } from "./routes.ts";
import { addStubs } from "./stubs.ts";
import { reportingEmits, reportingWrites, type WriteListener } from "./writes.ts";

/** Runs a function over the past, as it stood at each event. Nothing outside this process is read or written. */
export class DryRun {
  readonly calls: Calls;
  readonly #routes: Routes;
  readonly #log: Logger;
  readonly #past: Past;
  readonly #links: Map<string | undefined, Link>;
  /** By a subject's address, the unsettled keys that have read it. It takes the place of the runtime's retries. */
  readonly #waiters = new Map<string, Set<string>>();
  readonly #awaited = new Map<string, Set<string>>();
  #now = new Date();

  constructor(routes: Routes, config: Config | undefined, observer: CallObserver, log: Logger) {
    this.#routes = routes;
    this.#log = log;
    this.#past = new Past(routes);
    this.#links = new Map(routes.links.map((link) => [link.name, presumedLink(link, config)]));
    this.calls = new Calls(routes, (instance, report) => this.#environmentFor(instance, report), observer);
  }

  /** An event from before the replay begins only sets the scene. */
  remember(event: CloudEvent): void {
    this.#store(event);
  }

  async take(event: CloudEvent): Promise<void> {
    const { routed, addresses } = this.#store(event);
    const calls = routed.flatMap((published) => this.calls.callsFor(published));
    const waiters = new Set(addresses.flatMap((address) => [...(this.#waiters.get(address) ?? [])]));
    for (const call of calls) waiters.delete(idOf(call));
    for (const call of [...calls, ...[...waiters].flatMap((id) => this.calls.unsettled.get(id) ?? [])]) {
      await this.#call(call);
    }
  }

  async finish(): Promise<void> {}

  #store(event: CloudEvent): { routed: Published[]; addresses: string[] } {
    if (event.time) this.#now = new Date(event.time);
    const routed = this.#routes.ofEvent(event);
    const addresses = routed.flatMap((published) => this.#past.store(published));
    for (const published of routed) this.#learnFrom(published);
    return { routed, addresses };
  }

  #learnFrom(published: Published): void {
    const { lane, event } = published;
    const link = this.#links.get(lane.link);
    if (!link || !lane.side) return;
    const { uid, name, annotations } = event.data.metadata;
    const isNamespace = sameKind(NAMESPACE, event.data);
    const peerId = (isNamespace || sameKind(NODE, event.data)) && !event.shared && annotations?.[ANNOTATION.peerId];
    if (peerId) link.ids[otherSide(lane.side)] = peerId;
    else if (isNamespace && event.shared && name === "kube-system" && uid) link.ids[lane.side] = uid;
    if (runsPerLink(this.#routes.fn.definition)) addStubs(this.#past, link, published);
  }

  async #call(call: Call): Promise<void> {
    const id = idOf(call);
    const reads = new Set<string>();
    for (const address of this.#awaited.get(id) ?? []) {
      this.#waiters.get(address)?.delete(id);
      if (this.#waiters.get(address)?.size === 0) this.#waiters.delete(address);
    }
    this.#awaited.delete(id);
    this.#past.reads = reads;
    await this.calls.make(call);
    this.#past.reads = undefined;
    if (!this.calls.unsettled.has(id)) return;
    this.#awaited.set(id, reads);
    for (const address of reads) this.#waiters.set(address, (this.#waiters.get(address) ?? new Set()).add(id));
  }

  #environmentFor(instance: Instance, report: WriteListener): Environment {
    const past = this.#past;
    const { fn } = this.#routes;
    const link = this.#links.get(instance.link?.name);
    const own = past.cluster(instance.cluster);
    const readsOf = (side: Side, of: Link) => {
      const cluster = past.cluster(of[side]);
      return withFakes(side === "host" ? inTenantNames(cluster, of.tenant) : cluster, side, instance, past);
    };
    return {
      instance,
      link,
      peer: link && { ...readsOf(otherSide(instance.side), link), tokens: fakeTokens },
      cluster: { ...reportingWrites(own, report), ...withFakes(own, instance.side, instance, past) },
      functions: [fn],
      state: (lane) => reportingEmits(past.state(lane), report),
      now: () => this.#now,
      log: this.#log.child({ function: fn.name, link: link?.name }),
      onDamage() {},
    };
  }
}

/** The clusters' IDs are learned from the events that have them. */
function presumedLink(link: LinkConfig, config: Config | undefined): Link {
  const { apiServer = `https://${link.tenant}.invalid`, kubelet } = config?.clusters[link.tenant] ?? {};
  return {
    ...link,
    ids: { tenant: "unrecorded", host: "unrecorded" },
    apiServer,
    ...(kubelet && {
      kubelet: { address: kubelet.advertise, port: kubelet.listen.port, addressType: kubelet.addressType },
    }),
  };
}
