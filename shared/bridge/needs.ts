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

/**
 * Tells one link what its pods need of the tenant: a Reference for each ConfigMap and Secret that they name, and a
 * ServiceSet for each namespace that they are in. Both hold only versions; the contents go by the relay.
 */
export class Needs {
  readonly shelves: [Shelf<Reference>, Shelf<ServiceSet>];
  readonly #lane: Lane;
  readonly #outlets: Map<string, Outlet>;
  readonly #itemsOf: (kind: Kind) => Map<string, Item>;
  /** Each need is a Reference's key, or a namespace. */
  readonly #byPod = new Map<string, string[]>();
  readonly #counts = new Map<string, number>();
  #started = false;
  #isComplete = false;

  constructor(lane: Lane, outlets: Map<string, Outlet>, itemsOf: (kind: Kind) => Map<string, Item>) {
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

  /** The versions of all that a pod can need are known. */
  start(): void {
    this.#started = true;
    for (const need of this.#counts.keys()) this.#publish(need);
  }

  /** So are all the pods, and only from now on can a need be known to have ended. */
  complete(): void {
    this.#isComplete = true;
    for (const need of this.shelves.flatMap(({ items }) => [...items.keys()])) {
      if (!this.#counts.has(need)) this.#publish(need);
    }
    const outlet = this.#outlets.get(this.#lane.id);
    for (const shelf of this.shelves) shelf.complete(outlet ? [outlet] : []);
  }

  #count(need: string, step: 1 | -1): void {
    const before = this.#counts.get(need) ?? 0;
    if (before + step > 0) this.#counts.set(need, before + step);
    else this.#counts.delete(need);
    if (before === 0 || before + step === 0) this.#publish(need);
  }

  #publish(need: string): void {
    if (!(this.#counts.has(need) ? this.#started : this.#isComplete)) return;
    const [references, serviceSets] = this.shelves;
    const metadata = parseKey(need);
    const shelf = metadata.namespace ? references : serviceSets;
    if (!this.#counts.has(need)) shelf.remove(need);
    else if (metadata.namespace) shelf.set({ ...REFERENCE, metadata, version: this.#versionOf(need) });
    else shelf.set({ ...SERVICE_SET, metadata, version: this.#servicesVersion(need) });
  }

  #versionOf(need: string): string | undefined {
    const { namespace, name: reference } = parseKey(need);
    const { kind, name } = parseReferenceName(reference);
    return this.#itemsOf(CONFIG_KINDS[kind]).get(keyOf({ namespace, name }))?.version;
  }

  #servicesVersion(namespace: string): string | undefined {
    const versions: (string | undefined)[] = [];
    for (const [key, item] of this.#itemsOf(SERVICE)) {
      if (item.namespace === namespace && key !== "default/kubernetes") versions.push(item.version);
    }
    return versions.length > 0 ? digest(versions.sort().join(), 12) : undefined;
  }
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
