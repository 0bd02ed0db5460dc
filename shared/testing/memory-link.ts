import {
  type AnyObject,
  CONFIG_MAP,
  EVENT,
  isAmong,
  isKind,
  type Kind,
  type KubeObject,
  keyOf,
  NAMESPACE,
  NODE,
  POD,
  type Pod,
  SECRET,
  SERVICE,
  sameKind,
} from "../k8s/mod.ts";
import { homeOf, hostNamespace, inNamespace, type Link, newHostNamespace, ownerLabels } from "../policy/mod.ts";
import {
  type Change,
  envelopeOf,
  isDeletion,
  isVirtual,
  LABEL,
  type Lane,
  otherSide,
  type Published,
  SIDES,
  type Side,
} from "../protocol/mod.ts";
import {
  Authoriser,
  FUNCTION_DEFAULTS,
  type Instance,
  instancesOf,
  isIndexed,
  type LinkLane,
  type LiveReads,
  lanesToRead,
  type NamedFunction,
  type Query,
  routeInputsOf,
  routingTable,
} from "../routing/mod.ts";
import { type Environment, inTenantNames, type Peer } from "../runtime/mod.ts";
import type { SyncFunction } from "../sdk/mod.ts";
import { filterFor, MemorySite, type MemoryState } from "./memory/mod.ts";
import { loggerInto } from "./record.ts";

/** What the built-ins have in every link's lanes, and so what any function finds in state. */
const BUILT_IN_TRIGGERS: SyncFunction[] = [
  {
    on: [CONFIG_MAP, SECRET, SERVICE].map((kind) => ({ side: "host", ...kind, linkOnly: true, metadataOnly: true })),
    perLink: true,
    handle() {},
  },
  { on: [{ side: "host", ...EVENT, linkOnly: true }], writes: "tenant", handle() {} },
];

/** A link's two sites in memory. Routing, indexes and the relay's authoriser are those of `podferry up`. */
export class MemoryLink {
  readonly instances: Instance[];
  readonly #link: Link;
  readonly #functions: NamedFunction[];
  readonly #now: () => Date;
  readonly #sites: Record<Side, MemorySite>;
  readonly #states: MemoryState[];
  /** The kinds of which either side has been given an object with no namespace. */
  readonly #clusterScoped: Kind[] = [];

  constructor(link: Link, functions: NamedFunction[], now: () => Date) {
    const builtIns = BUILT_IN_TRIGGERS.map((definition) => ({
      name: "",
      version: "",
      definition,
      ...FUNCTION_DEFAULTS,
    }));
    const options = { now, clusterScoped: this.#clusterScoped };
    const siteOf = (side: Side) =>
      new MemorySite(routingTable(link[side], [link], [...functions, ...builtIns]), options);
    this.instances = functions.flatMap((fn) => instancesOf(fn, [link]));
    this.#link = link;
    this.#functions = functions;
    this.#now = now;
    this.#sites = { tenant: siteOf("tenant"), host: siteOf("host") };
    this.#states = SIDES.flatMap((side) => this.#sites[side].states);
  }

  /** Stores an object that is given in the tenant's names, and returns what is published for it. */
  put(side: Side, object: KubeObject): Published[] {
    if (!object.metadata.namespace && !isAmong(this.#clusterScoped, object)) this.#clusterScoped.push(object);
    this.#makeDependencies(side, object);
    return this.#published(() => {
      if (isVirtual(object)) this.#putVirtual(side, "changed", object);
      else this.#sites[side].cluster.set(this.#asHeld(side, object));
    });
  }

  remove(side: Side, object: KubeObject): Published[] {
    if (isVirtual(object)) return this.#published(() => this.#putVirtual(side, "deleted", object));
    const { cluster } = this.#sites[side];
    const held = this.#asHeld(side, object);
    if (!cluster.peek(held, held.metadata)) this.put(side, object);
    return this.#published(() => cluster.remove(held, held.metadata));
  }

  /** What a test sees of a side. Outside namespaces, that includes what a host has made for other tenants. */
  contents(side: Side): LiveReads {
    const { cluster, states } = this.#sites[side];
    const readsOf = async (kind: Kind): Promise<LiveReads> => {
      if (isVirtual(kind)) return objectsIn(states);
      return sameKind(kind, NAMESPACE) || (await cluster.resource(kind)).namespaced ? this.#reads(side) : cluster;
    };
    return {
      get: async (kind, name) => (await readsOf(kind)).get(kind, name),
      list: async (kind, query) => (await readsOf(kind)).list(kind, query),
    };
  }

  environmentFor(instance: Instance): Environment {
    return {
      instance,
      ...(instance.link && { link: this.#link, peer: this.#peer(otherSide(instance.side)) }),
      cluster: this.#sites[instance.side].cluster,
      functions: this.#functions,
      state: (lane) => this.#state(lane),
      now: this.#now,
      log: loggerInto([], {}),
      onDamage() {},
    };
  }

  #reads(side: Side): LiveReads {
    const { cluster } = this.#sites[side];
    return side === "host" ? inTenantNames(cluster, this.#link.tenant) : cluster;
  }

  #peer(side: Side): Peer {
    const linkLane = this.#sites[side].table.linkLanes[0] as LinkLane;
    const reads = this.#reads(side);
    const withDefaults: LiveReads = {
      get: async (kind, name) => {
        const object = await reads.get(kind, name);
        return object && withSecretType(object);
      },
      list: async (kind, query) => (await reads.list(kind, query)).map(withSecretType),
    };
    const authoriser = new Authoriser(linkLane, (subject) => this.#state(linkLane.lane).read(subject), withDefaults);
    return {
      get: (kind, name) => authoriser.get(kind, name),
      list: (kind, query) => authoriser.list(kind, query),
      tokens: () => Promise.reject(new Error("the test harness issues no tokens")),
    };
  }

  #published(change: () => void): Published[] {
    const published: Published[] = [];
    for (const state of this.#states) state.onStored = (_stored, event) => published.push({ lane: state.lane, event });
    change();
    for (const state of this.#states) state.onStored = undefined;
    return published;
  }

  /** As another function would emit it, or a bridge derive it. */
  #putVirtual(side: Side, change: Change, object: KubeObject): void {
    for (const instance of this.instances) {
      const [lane] = lanesToRead(instance, side, object);
      if (!lane) continue;
      const emitter = isIndexed(object, instance.fn.definition) ? undefined : "test";
      const origin = { cluster: lane.cluster, link: lane.link, emitter, time: this.#now() };
      this.#state(lane).set({ ...envelopeOf(object, change, origin), data: object as AnyObject });
      return;
    }
  }

  /** An object's namespace, and for a tenant pod on a node that the tenant lacks, a mirror of that name. */
  #makeDependencies(side: Side, object: KubeObject): void {
    const make = (where: Side, wanted: KubeObject): void => {
      const { cluster } = this.#sites[where];
      if (!cluster.peek(wanted, wanted.metadata)) cluster.set(wanted);
    };
    const { namespace } = object.metadata;
    if (namespace) make("tenant", { ...NAMESPACE, metadata: { name: namespace } });
    if (namespace && side === "host") make("host", this.#asHeld("host", newHostNamespace(this.#link, namespace)));
    const name = side === "tenant" && routeInputsOf(object).nodeName;
    if (name) make("tenant", { ...NODE, metadata: { name, labels: { [LABEL.host]: this.#link.host } } });
  }

  /** A pod always has a spec, and on the host, whatever is in a namespace is the tenant's. */
  #asHeld(side: Side, given: KubeObject): KubeObject {
    const object = isKind(POD, given) ? { ...given, spec: { containers: [], ...(given as Partial<Pod>).spec } } : given;
    const home = homeOf(object, object.metadata);
    if (side === "tenant" || !home) return object;
    const labels = { ...object.metadata.labels, ...ownerLabels(this.#link, home) };
    return inNamespace({ ...object, metadata: { ...object.metadata, labels } }, hostNamespace(this.#link.tenant, home));
  }

  #state({ id }: Lane): MemoryState {
    return this.#states.find(({ lane }) => lane.id === id) as MemoryState;
  }
}

/** An API server gives every Secret a type, by which a function tells an empty one from one that is withheld. */
function withSecretType<T extends KubeObject>(object: T): T {
  return sameKind(SECRET, object) ? { type: "Opaque", ...object } : object;
}

function objectsIn(states: MemoryState[]): LiveReads {
  const list = async <T extends KubeObject>(kind: Kind<T>, query: Query): Promise<T[]> =>
    states
      .flatMap((state) => state.all())
      .flatMap(({ event }) => (event && !event.shared && !isDeletion(event) ? [event.data as KubeObject] : []))
      .filter((object) => isKind(kind, object))
      .filter(filterFor(query));
  return {
    list,
    get: async (kind, name) => (await list(kind, {})).find(({ metadata }) => keyOf(metadata) === keyOf(name)),
  };
}
