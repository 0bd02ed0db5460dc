import {
  type ApiError,
  type Kind,
  type KubeObject,
  keyOf,
  type Labels,
  type ObjectName,
  SECRET,
  sameKind,
} from "../../k8s/mod.ts";
import {
  clusterScopedName,
  isMadeByPodferry,
  isSyncCopy,
  type Link,
  type LinkConfig,
  sourceNameOf,
} from "../../policy/mod.ts";
import { ANNOTATION, type Refusal, type Side } from "../../protocol/mod.ts";
import type { LinkContext, Reader, Trigger, Use } from "../contract.ts";

/** An object of a kind that has no type here. */
// biome-ignore lint/suspicious/noExplicitAny: a declaration must be able to read its own kind's fields with no cast
export type SyncedObject = KubeObject & Record<string, any>;

/** What a copy is to hold. Its name and podferry's marks are added to it. */
export type Translated<T> = Partial<Omit<T, "metadata">> & { metadata?: { labels?: Labels; annotations?: Labels } };

/**
 * A kind of which the other side of each link keeps copies. Its functions are pure, but for those of `guard` and
 * `attachments`. The engine does the rest: it reads, creates, patches and deletes, leaves alone what it did not make,
 * and shows each refusal on the source.
 */
export interface Sync<T extends KubeObject = SyncedObject> {
  /** Only with `select: "namedByPods"` may there be several. */
  kind: Kind<T> | Kind<T>[];
  /** The kind's name in URLs, where that is not its regular English plural. */
  plural?: string;
  /** The side that owns the objects. */
  from: Side;
  /**
   * Which objects are copied. The last two are for a tenant's namespaced kinds, whose contents then go by the relay.
   * - `namespaces`, the default: those in the link's namespaces, and cluster-scoped ones.
   * - `namespacesWithPods`: those in the namespaces that have a pod on a lent node.
   * - `namedByPods`: the ConfigMaps and Secrets that such pods name.
   */
  select?: "namespaces" | "namespacesWithPods" | "namedByPods";
  /** With `namespacesWithPods`: the links that copy the objects of all their namespaces, with pods or without. */
  evenWithoutPods?(link: LinkConfig): boolean;
  /** Narrows the default selection. It runs on the side that owns the objects, so that the others stay there. */
  where?(source: T, link: LinkConfig): boolean;
  /** The links that carry the kind. By default, all do. */
  runsFor?(link: LinkConfig): boolean;
  /** Only names, labels and versions go on the bus, and the contents by the relay. Secrets always do. */
  confidential?: boolean;
  /** With a selection by pods: a new pod waits for the copies, and is woken by them. */
  holdsPods?: boolean;
  /**
   * The copy's fields, or nothing if the source is to have no copy. It may throw a `Refusal`. The copy gets the source's
   * labels and annotations unless the result has its own. By default it gets all fields, and from a host the status too.
   */
  translate?(source: T, context: { link: Link }): Translated<T> | undefined;
  /** What `translate` leaves out of a tenant's source, or why it gives no copy. It is shown on the source as a refusal is. */
  warning?(source: T, context: { link: Link }): Refusal | undefined;
  /** Whether the copy must be deleted and made again, because a field that cannot change has changed. */
  mustRecreate?(current: T, wanted: T): boolean;
  /** The merge patch that brings a copy up to date, if it needs one. By default, it has what differs from the last write. */
  changes?(current: T, wanted: T, context: { link: Link; source?: T }): object | undefined;
  /** Another copy to try, when the API server has refused to create this one, or with `namespacesWithPods` to patch it. */
  ifRefused?(wanted: T, error: ApiError): T | undefined;
  /** The status of a tenant's source, from its copy. Each `observedGeneration` in it is put in the source's terms. */
  status?(copy: T, source: T, context: { link: Link }): object | undefined;
  /** The status of a tenant's source that has no copy, if that is to change. `last` is its copy as that ended, if known. */
  statusWithoutCopy?(source: T, context: { link: Link; last?: T }): object | undefined;
  /** For a status that has several writers: all of it, given this link's share, if it is to change. Each link then writes. */
  mergeStatus?(own: object, source: T, context: { link: Link }): object | undefined;
  /** What the host allows. With a guard, a source that is refused for any reason loses its copy. */
  guard?: Guard<T>;
  /** Further objects on the host, which a copy names and which last as long as it does so. */
  attachments?: Attachments<T>;
  /** What the host's operator makes for a copy, and the tenant is to get. */
  returns?: Returned<T>[];
}

/** A check that the host applies to a sync's copies. It deletes a copy that is refused, even one that passed before. */
export interface Guard<T = SyncedObject> {
  /** Asked of a copy before it is written, and of those on the host whenever they or the link change. It only reads. */
  whyRefused(copy: T, context: LinkContext): Promise<Refusal | undefined>;
  /** What else may change the answer. A trigger's `keys` are the namespaces whose copies are asked about; by default, all. */
  on: Trigger<Link>[];
  uses?: Use[];
}

/** Objects that a sync writes on the host beside a copy, such as an Ingress's certificates. */
export interface Attachments<T = SyncedObject> {
  /** Writes them before the copy is written. It returns the copy as it is to be, and why any is left out. */
  attach(wanted: T, source: T, context: LinkContext): Promise<{ copy: T; warning?: Refusal }>;
  /** Runs at the end of each call, also of one that fails. It deletes those that neither `wanted` nor the host's copy needs. */
  prune(name: ObjectName, wanted: T | undefined, context: LinkContext): Promise<void>;
  /** What else wakes a source's key. */
  on: Trigger<Link>[];
  uses: Use[];
}

/** A kind that the host's operator makes for a copy and that is copied back, such as a Certificate's Secret. */
export interface Returned<T = SyncedObject> {
  kind: Kind;
  plural?: string;
  /** The names, in its own namespace, that a copy or its source gives to objects of that kind. */
  namesIn(object: T, link: LinkConfig): unknown[];
  /** The links that return the kind. By default, all that carry the sync do. */
  runsFor?(link: LinkConfig): boolean;
}

/** A declaration of one kind. */
export interface KindSync extends Sync {
  kind: Kind<SyncedObject>;
}

export function isConfidential({ kind, confidential }: KindSync): boolean {
  return confidential === true || sameKind(kind, SECRET);
}

/** Whether the link is to have a copy of the object, unless `translate` skips it. */
export function selects(sync: KindSync, source: KubeObject, link: LinkConfig): boolean {
  if (!isConfidential(sync) && source.metadata.annotations?.[ANNOTATION.withheld]) return false;
  return !isMadeByPodferry(source) && (sync.where?.(source, link) ?? true);
}

/** The trigger for a sync's sources. */
export function sourceTrigger(sync: KindSync): Trigger<Link> {
  const where = (source: KubeObject, link: LinkConfig): boolean => selects(sync, source, link);
  return { side: sync.from, ...sync.kind, confidential: isConfidential(sync), where };
}

/** The trigger for a sync's copies on a host, and for nothing else there. Its keys are those of their sources. */
export function hostCopyTrigger(sync: KindSync): Trigger<Link> {
  return {
    side: "host",
    ...sync.kind,
    linkOnly: true,
    confidential: isConfidential(sync),
    where: (object, { tenant }) => isSyncCopy(object, tenant),
    keys: ({ data, shared }) => (shared ? [] : [keyOf(sourceNameOf(data))]),
  };
}

/** Where the copy of a source is. */
export function copyNameOf({ from }: KindSync, { namespace, name }: ObjectName, { tenant }: LinkConfig): ObjectName {
  return namespace || from === "host" ? { namespace, name } : { name: clusterScopedName(tenant, name) };
}

/** The object with all its fields, which for some takes a live read. */
export async function readWhole(sync: KindSync, name: ObjectName, side: Reader): Promise<SyncedObject | undefined> {
  const { object } = await side.get(sync.kind, name);
  return !object || isWhole(sync, object) ? object : (await side.get(sync.kind, name, { from: "live" })).object;
}

/** Whether an object from state has all its fields. */
export function isWhole(sync: KindSync, { metadata: { annotations = {} } }: KubeObject): boolean {
  return !isConfidential(sync) && !annotations[ANNOTATION.tooLarge] && !annotations[ANNOTATION.withheld];
}
