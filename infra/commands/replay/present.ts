import { type Bus, type State, StateStream } from "../../../shared/bus/mod.ts";
import type { Logger } from "../../../shared/diagnostics/mod.ts";
import { addressesOf } from "../../../shared/kube/mod.ts";
import { agreedLink, identityProblem, peerOver, siteSettings } from "../../../shared/link/mod.ts";
import type { Link, LinkConfig } from "../../../shared/policy/mod.ts";
import { isVirtual, type Lane, otherSide, type Side } from "../../../shared/protocol/mod.ts";
import type { Heartbeat } from "../../../shared/protocol/operations.ts";
import type { Instance } from "../../../shared/routing/mod.ts";
import { type Cluster, type Environment, inTenantNames, NotListed, type Peer } from "../../../shared/runtime/mod.ts";
import { heartbeatsOf, identityOf, kubeletEndpointOf, type Scope } from "../inspect/mod.ts";
import { readingLive } from "./reading-live.ts";
import { reportingEmits, reportingWrites, type WriteListener } from "./writes.ts";

const NEEDS_UP = 'a running "podferry up"';

/** The system as it is now. A lane's state counts only while its bridge answers: NATS keeps what a dead one left. */
export class Present {
  readonly #scope: Scope;
  readonly #bus?: Bus;
  readonly #links = new Map<string | undefined, Link>();
  /** The clusters whose bridges answer. */
  readonly #bridged = new Set<string>();

  /** Refuses a link that `up` would stop. */
  static async of(scope: Scope, bus: Bus | undefined, instances: Instance[]): Promise<Present> {
    const present = new Present(scope, bus);
    const meet = (link: LinkConfig) =>
      present.#meet(
        link,
        instances.some((instance) => instance.link === link),
      );
    await Promise.all(scope.links.map(meet));
    return present;
  }

  private constructor(scope: Scope, bus: Bus | undefined) {
    this.#scope = scope;
    this.#bus = bus;
  }

  state(lane: Lane): State {
    if (this.#bus && this.#bridged.has(lane.cluster)) return new StateStream(this.#bus, lane);
    return {
      lane,
      read: async (subject) => ({ subject, sequence: 0, event: undefined }),
      async *scan() {},
      isListed: async () => false,
      put: () => Promise.reject(new NotListed(NEEDS_UP)),
    };
  }

  /** A lane's cluster under that lane's names, where this command has its credentials. */
  cluster({ cluster, side, link }: Lane): Cluster | undefined {
    if (!this.#scope.sees(cluster)) return undefined;
    const client = this.#scope.client(cluster);
    return side === "host" ? inTenantNames(client, link?.split(":")[0] ?? "") : client;
  }

  environmentFor(instance: Instance, report: WriteListener, log: Logger): Environment {
    const link = this.#links.get(instance.link?.name);
    const fn = { ...instance.fn, definition: readingLive(instance, (lane) => this.state(lane)) };
    return {
      instance: { ...instance, fn },
      link,
      peer: link && this.#peer(link, otherSide(instance.side)),
      cluster: reportingWrites(this.#scope.client(instance.cluster), report),
      functions: [fn],
      state: (lane) => reportingEmits(this.state(lane), report),
      now: () => new Date(),
      resolve: addressesOf,
      log: log.child({ function: fn.name, link: link?.name }),
      onDamage() {},
    };
  }

  #peer(link: Link, side: Side): Peer {
    const relay = this.#bus && this.#bridged.has(link[side]) ? peerOver(this.#bus, link, side) : undefined;
    const reads = this.cluster({ id: "", cluster: link[side], side, link: link.name }) ?? (relay as Peer);
    return {
      // Only the other site can answer for a virtual object.
      get: (kind, name) =>
        (isVirtual(kind) ? relay : reads)?.get(kind, name) ??
        Promise.reject(new NotListed(`the ${kind.kind} that only a running "podferry up" gives`)),
      list: (kind, query) => reads.list(kind, query),
      tokens: (pod) => relay?.tokens(pod) ?? Promise.reject(new NotListed(NEEDS_UP)),
    };
  }

  async #meet(link: LinkConfig, hasInstance: boolean): Promise<void> {
    const heard = this.#bus ? await heartbeatsOf(this.#bus, link) : {};
    for (const side of ["tenant", "host"] as const) if (heard[side]?.answering) this.#bridged.add(link[side]);
    if (!hasInstance) return;
    const [tenant, host] = await Promise.all([
      this.#beat(link, "tenant", heard.tenant),
      this.#beat(link, "host", heard.host),
    ]);
    const problem = identityProblem(link, { tenant, host });
    if (problem) throw new Error(problem);
    const kubelet = await kubeletEndpointOf(this.#scope, link);
    this.#links.set(link.name, { ...agreedLink(link, { tenant, host }), ...(kubelet && { kubelet }) });
  }

  /** The side's heartbeat, or what its bridge would say if it ran. */
  async #beat(link: LinkConfig, side: Side, heard: Heartbeat | undefined): Promise<Heartbeat> {
    const cluster = link[side];
    if (!this.#scope.sees(cluster)) {
      if (heard?.answering) return heard;
      throw new Error(`nothing tells of ${cluster} now: start its "podferry up", or add --cluster ${cluster}`);
    }
    const client = this.#scope.client(cluster);
    const identity = await identityOf(client, link, side);
    if (heard && heard.clusterId !== identity.clusterId) {
      throw new Error(
        `${heard.leader} calls a different cluster ${cluster} than this config does: correct its context`,
      );
    }
    const settings = siteSettings(link, side, this.#scope.config.clusters[cluster], client.server);
    return heard ?? { ...identity, ...settings, answering: false, reachable: false, epoch: "", leader: "" };
  }
}
