import {
  type AnyObject,
  ApiError,
  isAmong,
  type Kind,
  type KubeObject,
  keyOf,
  mergePatch,
  NAMESPACE,
  type ObjectName,
  sameJson,
  sameKind,
} from "../../k8s/mod.ts";
import type { DeleteOptions } from "../../kube/client.ts";
import type { Change } from "../../protocol/mod.ts";
import type { Query } from "../../routing/mod.ts";
import type { Cluster } from "../../runtime/environment.ts";
import type { PatchOptions } from "../../sdk/mod.ts";
import { asCreated, asFirstGeneration, asStored, asTerminating, isReleased, withGeneration } from "./lifecycle.ts";
import { mergeJson, patched } from "./patched.ts";
import { filterFor } from "./query.ts";

export interface MemoryClusterOptions {
  now?: () => Date;
  newUid?: () => string;
  /** Kinds outside namespaces, besides Kubernetes' common ones and those of which it holds such an object. */
  clusterScoped?: Kind[];
  /** Custom kinds that have a status subresource. Their objects get a `metadata.generation`. */
  withStatusSubresource?: Kind[];
  /** Takes new objects in a terminating namespace, where an API server refuses them. */
  admitsAll?: boolean;
}

/** `before` is unset for a new object. */
export type ChangeListener = (change: Change, object: KubeObject, before?: KubeObject) => void;

const CLUSTER_SCOPED =
  /^(Namespace|Node|PersistentVolume|ClusterRole(Binding)?|CustomResourceDefinition|(Storage|Priority|Runtime|Ingress)Class|\w+WebhookConfiguration)$/;

/**
 * A small model of an API server: UIDs, versions, preconditions, subresources, patches, selectors, finalizers and
 * graceful deletion. It has no defaults, validation, admission or controllers, except that a namespace takes its
 * contents with it; so a terminating pod stays until somebody deletes it with no grace, as a kubelet would.
 */
export class MemoryCluster implements Cluster {
  readonly #now: () => Date;
  readonly #newUid: () => string;
  readonly #clusterScoped: Kind[];
  readonly #withStatusSubresource: Kind[];
  readonly #admitsAll: boolean;
  /** As JSON, so that no caller holds what is stored. */
  readonly #objects = new Map<string, string>();
  readonly #lastApplied = new Map<string, KubeObject>();
  readonly #listeners = new Set<ChangeListener>();
  #version = 0;

  constructor(options: MemoryClusterOptions = {}) {
    this.#now = options.now ?? (() => new Date());
    this.#newUid = options.newUid ?? (() => crypto.randomUUID());
    this.#clusterScoped = options.clusterScoped ?? [];
    this.#withStatusSubresource = options.withStatusSubresource ?? [];
    this.#admitsAll = options.admitsAll ?? false;
  }

  /** The listener hears of each change as it is made. Returns the function that removes it. */
  onChange(listener: ChangeListener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** `get`, with no wait. */
  peek<T extends KubeObject>(kind: Kind<T>, name: ObjectName): T | undefined {
    const text = this.#objects.get(idOf(kind, name));
    return text === undefined ? undefined : JSON.parse(text);
  }

  /** All objects of a kind, or of every kind, with no wait. */
  all<T extends KubeObject>(kind?: Kind<T>): T[] {
    const prefix = kind ? idOf(kind, { name: "" }) : "";
    const ids = [...this.#objects.keys()].filter((id) => id.startsWith(prefix));
    return ids.sort().map((id) => JSON.parse(this.#objects.get(id) as string));
  }

  /** Stores an object as it is, status and all, and gives it only the UID and version that it lacks. */
  set<T extends KubeObject>(object: T): T {
    const { uid = this.peek(object, object.metadata)?.metadata.uid ?? this.#newUid() } = object.metadata;
    return this.#store({ ...object, metadata: { ...object.metadata, uid } }, object.metadata.resourceVersion) as T;
  }

  /** Takes an object out at once, whatever would keep it. */
  remove(kind: Kind, name: ObjectName): void {
    const before = this.peek(kind, name);
    if (!before) return;
    this.#objects.delete(idOf(kind, name));
    this.#lastApplied.delete(idOf(kind, name));
    const last = { ...before, metadata: { ...before.metadata, resourceVersion: String(++this.#version) } };
    for (const listener of this.#listeners) listener("deleted", last, before);
    const home = name.namespace ? this.peek(NAMESPACE, { name: name.namespace }) : undefined;
    if (home) this.#removeIfReleased(home);
  }

  async resource(kind: Kind): Promise<{ namespaced: boolean }> {
    const isKnown = CLUSTER_SCOPED.test(kind.kind) || this.#clusterScoped.some((each) => sameKind(each, kind));
    return { namespaced: !isKnown && this.all(kind).every(({ metadata }) => metadata.namespace) };
  }

  async get<T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<T | undefined> {
    return this.peek(kind, name);
  }

  async list<T extends KubeObject>(kind: Kind<T>, query: Query = {}): Promise<T[]> {
    return this.all(kind).filter(filterFor(query));
  }

  async create<T extends KubeObject>(object: T, _options?: { discard: true }): Promise<T> {
    return this.#create(object) as T;
  }

  /** It knows one field manager, and replaces lists whole. */
  async apply<T extends KubeObject>(object: T): Promise<T> {
    const id = idOf(object, object.metadata);
    const current = this.peek<AnyObject>(object as Kind as Kind<AnyObject>, object.metadata);
    const dropped = mergePatch(this.#lastApplied.get(id) ?? object, object) ?? {};
    const result = current
      ? this.#update(current, this.#patched(mergeJson(current, dropped) as AnyObject, object, {}), object)
      : this.#create(object);
    this.#lastApplied.set(id, structuredClone(object));
    return result as T;
  }

  async patch<T extends KubeObject>(object: T, patch: object, options: PatchOptions = {}): Promise<T> {
    const current = this.peek(object, object.metadata) as AnyObject | undefined;
    if (!current) throw new ApiError(404, "NotFound", `${describe(object)} not found`);
    return this.#update(current, this.#patched(current, patch, options), patch) as T;
  }

  /** Resolves with false if the object was already gone. */
  async delete(object: KubeObject, options: DeleteOptions = {}): Promise<boolean> {
    const current = this.peek(object, object.metadata) as AnyObject | undefined;
    if (!current) return false;
    if ((options.uid ?? current.metadata.uid) !== current.metadata.uid) {
      throw new ApiError(409, "Conflict", `the UID in the precondition is not that of ${describe(object)}`);
    }
    if ((options.resourceVersion ?? current.metadata.resourceVersion) !== current.metadata.resourceVersion) {
      throw new ApiError(409, "Conflict", `the version in the precondition is not that of ${describe(object)}`);
    }
    this.#terminate(current, options.gracePeriodSeconds);
    return true;
  }

  #create(object: KubeObject): KubeObject {
    const uid = this.#newUid();
    const { namespace, generateName, name = generateName && generateName + uid.slice(-5) } = object.metadata;
    if (!name) throw new ApiError(422, "Invalid", `${object.kind} is invalid: name or generateName is required`);
    if (!this.#admitsAll && namespace && this.peek(NAMESPACE, { name: namespace })?.metadata.deletionTimestamp) {
      throw new ApiError(403, "Forbidden", `namespace ${namespace} takes nothing new because it is being terminated`);
    }
    const named = { ...object, metadata: { ...object.metadata, name } };
    if (this.peek(named, named.metadata)) throw new ApiError(409, "AlreadyExists", `${describe(named)} already exists`);
    const created = asCreated(named, uid, this.#now());
    return this.#store(isAmong(this.#withStatusSubresource, created) ? asFirstGeneration(created) : created);
  }

  #patched(current: AnyObject, patch: object, options: PatchOptions): AnyObject {
    const next = patched(current, patch, options);
    const keepsStatus = !options.subresource && isAmong(this.#withStatusSubresource, current);
    return keepsStatus ? { ...next, status: current.status } : next;
  }

  #update(
    current: KubeObject,
    next: KubeObject,
    request: { metadata?: { resourceVersion?: string } } = {},
  ): KubeObject {
    const { resourceVersion } = current.metadata;
    if ((request.metadata?.resourceVersion ?? resourceVersion) !== resourceVersion) {
      throw new ApiError(409, "Conflict", `${describe(current)} has been modified; read it again`);
    }
    const counted = isAmong(this.#withStatusSubresource, current) ? withGeneration(current, next) : next;
    const stored = sameJson(current, asStored(counted)) ? current : this.#store(counted);
    this.#removeIfReleased(stored);
    return stored;
  }

  #terminate(object: AnyObject, graceSeconds?: number): void {
    this.#update(object, asTerminating(object, graceSeconds, this.#now()));
    for (const content of this.#contentsOf(object)) this.#terminate(content);
  }

  #removeIfReleased(object: KubeObject): void {
    if (isReleased(object) && this.#contentsOf(object).length === 0) this.remove(object, object.metadata);
  }

  #contentsOf(object: KubeObject): AnyObject[] {
    if (!sameKind(NAMESPACE, object)) return [];
    return this.all<AnyObject>().filter(({ metadata }) => metadata.namespace === object.metadata.name);
  }

  #store(object: KubeObject, resourceVersion = String(this.#version + 1)): KubeObject {
    this.#version = Math.max(this.#version, Number(resourceVersion) || 0);
    const before = this.peek(object, object.metadata);
    const text = JSON.stringify({ ...asStored(object), metadata: { ...object.metadata, resourceVersion } });
    this.#objects.set(idOf(object, object.metadata), text);
    for (const listener of this.#listeners) listener("changed", JSON.parse(text), before);
    return JSON.parse(text);
  }
}

function idOf({ apiVersion, kind }: Kind, name: ObjectName): string {
  return `${apiVersion} ${kind} ${keyOf(name)}`;
}

function describe({ kind, metadata }: KubeObject): string {
  return `${kind} "${metadata.name}"`;
}
