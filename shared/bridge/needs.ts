import type { Lane } from "../bus/mod.ts";
import {
  CONFIG_KINDS,
  digest,
  type Kind,
  type KubeObject,
  keyOf,
  type LinkConfig,
  namedConfigs,
  type Pod,
  parseKey,
  parseReferenceName,
  REFERENCE,
  type Reference,
  referenceName,
  SERVICE,
  SERVICE_SET,
  type ServiceSet,
  withOwnPatch,
} from "../model/mod.ts";
import type { Outlet } from "./outlet.ts";
import { type Item, Shelf } from "./shelf.ts";

/** The tenant's objects of a kind, once they have all been listed. */
type ItemsOf = (kind: Kind) => Map<string, Item> | undefined;

/**
 * Tells one link what its pods need of the tenant: a Reference for each ConfigMap and Secret that they name, and a
 * ServiceSet for each namespace that they are in. Both hold only versions; the contents go by the relay.
 */
export class Needs {
  readonly shelves: [Shelf<Reference>, Shelf<ServiceSet>];
  readonly #lane: Lane;
  readonly #outlets: Map<string, Outlet>;
  readonly #itemsOf: ItemsOf;
  /** Each need is a Reference's key, or a namespace. */
  readonly #byPod = new Map<string, string[]>();
  readonly #counts = new Map<string, number>();
  #knowsAllPods = false;

  constructor(lane: Lane, outlets: Map<string, Outlet>, itemsOf: ItemsOf) {
    const placesOf = (object: KubeObject) => [{ lane, object }];
    this.shelves = [
      new Shelf<Reference>({ kind: REFERENCE, outlets, placesOf }),
      new Shelf<ServiceSet>({ kind: SERVICE_SET, outlets, placesOf }),
    ];
    this.#lane = lane;
    this.#outlets = outlets;
    this.#itemsOf = itemsOf;
  }

  /** `pod` is unset unless the link forwards it and it is unfinished. */
  track(key: string, pod: Pod | undefined, link: LinkConfig): void {
    const [before, now] = [this.#byPod.get(key) ?? [], pod ? needsOf(pod, link) : []];
    if (pod) this.#byPod.set(key, now);
    else this.#byPod.delete(key);
    for (const need of now) this.#count(need, 1);
    for (const need of before) this.#count(need, -1);
  }

  /** One of the tenant's ConfigMaps, Secrets or Services has changed. */
  touch({ kind }: Kind, key: string): void {
    const { namespace = "", name } = parseKey(key);
    const need =
      kind === "ConfigMap" || kind === "Secret" ? keyOf({ namespace, name: referenceName({ kind, name }) }) : namespace;
    if (this.#counts.has(need)) this.#publish(need);
  }

  /** Publishes the needs whose kinds are listed, so that a list that fails holds up only the pods that need it. */
  start(): void {
    for (const need of this.#counts.keys()) this.#publish(need);
  }

  /** All the pods are listed, and only from now on can a need be known to have ended. */
  complete(): void {
    this.#knowsAllPods = true;
    for (const need of this.shelves.flatMap(({ items }) => [...items.keys()])) {
      if (!this.#counts.has(need)) this.#publish(need);
    }
    const outlet = this.#outlets.get(this.#lane.id);
    const [references, serviceSets] = this.shelves;
    if (Object.values(CONFIG_KINDS).every(this.#itemsOf)) references.complete(outlet ? [outlet] : []);
    if (this.#itemsOf(SERVICE)) serviceSets.complete(outlet ? [outlet] : []);
  }

  #count(need: string, step: 1 | -1): void {
    const before = this.#counts.get(need) ?? 0;
    if (before + step > 0) this.#counts.set(need, before + step);
    else this.#counts.delete(need);
    if (before === 0 || before + step === 0) this.#publish(need);
  }

  #publish(need: string): void {
    const [references, serviceSets] = this.shelves;
    const metadata = parseKey(need);
    const { namespace } = metadata;
    if (!this.#counts.has(need)) {
      if (this.#knowsAllPods) (namespace ? references : serviceSets).remove(need);
    } else if (namespace) {
      const { kind, name } = parseReferenceName(metadata.name);
      const configs = this.#itemsOf(CONFIG_KINDS[kind]);
      if (configs)
        references.set({ ...REFERENCE, metadata, version: configs.get(keyOf({ namespace, name }))?.version });
    } else {
      const services = this.#itemsOf(SERVICE);
      if (services) serviceSets.set({ ...SERVICE_SET, metadata, version: versionOf(services, need) });
    }
  }
}

function versionOf(services: Map<string, Item>, namespace: string): string | undefined {
  const versions: (string | undefined)[] = [];
  for (const [key, item] of services) {
    if (item.namespace === namespace && key !== "default/kubernetes") versions.push(item.version);
  }
  return versions.length > 0 ? digest(versions.sort().join(), 12) : undefined;
}

function needsOf(pod: Pod, link: LinkConfig): string[] {
  const { namespace = "" } = pod.metadata;
  const configs = namedConfigs(patchedIfValid(pod, link).spec);
  return [namespace, ...configs.map((config) => keyOf({ namespace, name: referenceName(config) }))];
}

/** pod-forward reports a bad patch. A pod that runs already must keep what its spec names. */
function patchedIfValid(pod: Pod, link: LinkConfig): Pod {
  try {
    const patched = withOwnPatch(pod, link);
    namedConfigs(patched.spec);
    return patched;
  } catch {
    return pod;
  }
}
