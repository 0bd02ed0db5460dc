import {
  type AnyObject,
  CONFIG_MAP,
  isAmong,
  isFinished,
  type Kind,
  type KubeObject,
  NAMESPACE,
  type ObjectName,
  POD,
  SECRET,
  SERVICE,
  sameKind,
} from "../k8s/mod.ts";
import {
  homeOf,
  hostNamespace,
  inNamespace,
  type Link,
  namedConfigs,
  newHostNamespace,
  ownerLabels,
  ownerOf,
  referenceName,
} from "../policy/mod.ts";
import {
  type Change,
  type CloudEvent,
  envelopeOf,
  type Lane,
  otherSide,
  REFERENCE,
  SIDES,
  type Side,
  trim,
} from "../protocol/mod.ts";
import { type Instance, lanesToRead } from "../routing/instances.ts";
import { CORE_KINDS } from "../routing/watches.ts";
import { inTenantNames } from "../runtime/context/in-tenant-names.ts";
import type { Environment, LiveReads, Peer } from "../runtime/environment.ts";
import { MemoryCluster, MemoryState } from "./memory/mod.ts";
import { loggerInto } from "./record.ts";

/** A link's two clusters and its bus, in memory. Each change in a cluster is in state at once. */
export class MemoryLink {
  readonly #link: Link;
  readonly #instances: Instance[];
  readonly #now: () => Date;
  readonly #clusters: Record<Side, MemoryCluster>;
  readonly #states = new Map<string, MemoryState>();

  constructor(link: Link, instances: Instance[], now: () => Date) {
    this.#link = link;
    this.#instances = instances;
    this.#now = now;
    this.#clusters = { tenant: new MemoryCluster({ now }), host: new MemoryCluster({ now }) };
    for (const side of SIDES) this.#clusters[side].onChange((change, object) => this.#publish(side, change, object));
  }

  /** Stores an object that is given in the tenant's names, and returns its event. */
  put(side: Side, object: KubeObject): CloudEvent {
    const { namespace } = object.metadata;
    if (namespace) this.#makeNamespace(side, namespace);
    return this.#eventOf(side, "changed", this.#clusters[side].set(this.#asHeld(side, object)));
  }

  remove(side: Side, object: KubeObject): CloudEvent {
    const [cluster, held] = [this.#clusters[side], this.#asHeld(side, object)];
    if (!cluster.peek(held, held.metadata)) this.put(side, object);
    const last = cluster.peek(held, held.metadata) ?? held;
    cluster.remove(held, held.metadata);
    return this.#eventOf(side, "deleted", last);
  }

  reads(side: Side): LiveReads {
    return side === "host" ? inTenantNames(this.#clusters.host, this.#link.tenant) : this.#clusters.tenant;
  }

  /** What a test sees of a side. Outside namespaces, that includes what a host has made for other tenants. */
  contents(side: Side): LiveReads {
    const cluster = this.#clusters[side];
    const readsOf = async (kind: Kind): Promise<LiveReads> =>
      sameKind(kind, NAMESPACE) || (await cluster.resource(kind)).namespaced ? this.reads(side) : cluster;
    return {
      get: async (kind, name) => (await readsOf(kind)).get(kind, name),
      list: async (kind, query) => (await readsOf(kind)).list(kind, query),
    };
  }

  environmentFor(instance: Instance): Environment {
    return {
      instance,
      ...(instance.link && { link: this.#link, peer: this.#peerOf(instance) }),
      cluster: this.#clusters[instance.side],
      functions: [instance.fn],
      state: (lane) => this.#state(lane),
      now: this.#now,
      log: loggerInto([], {}),
      onDamage() {},
    };
  }

  /** Like the relay, it refuses the kinds that the other side never gives away, and keeps Secrets' contents back. */
  #peerOf({ fn, side: own }: Instance): Peer {
    const side = otherSide(own);
    const subscribed = fn.definition.on.filter((trigger) => trigger.side === side);
    const given = [...CORE_KINDS, ...subscribed, ...(side === "tenant" ? [CONFIG_MAP, SERVICE] : [])];
    const readsOf = (kind: Kind): LiveReads => {
      if (isAmong(given, kind)) return this.reads(side);
      throw new Error(`${this.#link[side]} does not give this link a ${kind.kind}: add that kind to "on"`);
    };
    const told = <T extends KubeObject>(object: T): T =>
      sameKind(SECRET, object) ? (trim(object, true) as T) : object;
    return {
      get: async (kind, name) => {
        if (side === "tenant" && sameKind(kind, SECRET) && this.#isNamedByPod(name)) {
          const secret = await this.reads(side).get(kind, name);
          return secret && { type: "Opaque", ...secret };
        }
        const object = await readsOf(kind).get(kind, name);
        return object && told(object);
      },
      list: async (kind, query) => (await readsOf(kind).list(kind, query)).map(told),
      tokens: () => Promise.reject(new Error("the test harness issues no tokens")),
    };
  }

  #isNamedByPod({ namespace, name }: ObjectName): boolean {
    const { tenant } = this.#clusters;
    if (tenant.peek(REFERENCE, { namespace, name: referenceName({ kind: "Secret", name }) })) return true;
    return tenant
      .all(POD)
      .filter((pod) => pod.metadata.namespace === namespace && pod.spec.nodeName && !isFinished(pod))
      .some((pod) => namedConfigs(pod.spec).some((config) => config.kind === "Secret" && config.name === name));
  }

  #makeNamespace(side: Side, name: string): void {
    const { tenant, host } = this.#clusters;
    if (!tenant.peek(NAMESPACE, { name })) tenant.set({ ...NAMESPACE, metadata: { name } });
    const wanted = this.#asHeld("host", newHostNamespace(this.#link, name));
    if (side === "host" && !host.peek(NAMESPACE, wanted.metadata)) host.set(wanted);
  }

  /** On the host, whatever is in a namespace is the tenant's. */
  #asHeld(side: Side, object: KubeObject): KubeObject {
    const home = homeOf(object, object.metadata);
    if (side === "tenant" || !home) return object;
    const labels = { ...object.metadata.labels, ...ownerLabels(this.#link, home) };
    return inNamespace({ ...object, metadata: { ...object.metadata, labels } }, hostNamespace(this.#link.tenant, home));
  }

  #eventOf(side: Side, change: Change, held: KubeObject): CloudEvent {
    const home = side === "host" ? ownerOf(held)?.namespace : undefined;
    const triggers = this.#instances[0]?.fn.definition.on.filter((each) => each.side === side && sameKind(each, held));
    const metadataOnly = Boolean(triggers?.length && triggers.every((trigger) => trigger.metadataOnly));
    const data = trim(home ? inNamespace(held, home) : held, metadataOnly) as AnyObject;
    return { ...envelopeOf(data, change, { cluster: this.#link[side], time: this.#now() }), data };
  }

  #publish(side: Side, change: Change, held: KubeObject): void {
    const event = this.#eventOf(side, change, held);
    for (const instance of this.#instances) {
      const [lane] = lanesToRead(instance, side, held);
      if (lane) this.#state(lane).set(event);
    }
  }

  #state(lane: Lane): MemoryState {
    const state = this.#states.get(lane.id) ?? new MemoryState(lane, { listed: true });
    this.#states.set(lane.id, state);
    return state;
  }
}
