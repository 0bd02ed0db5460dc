// The whole contract between the runtime and a function. The built-ins have no other.
//
// A function is a reconciler, as in controller-runtime. An event only says which key to look at. The function reads
// how things are now, first what it writes and then its sources, and makes the one agree with the others.
import type { Logger } from "../diagnostics/mod.ts";
import type { AnyObject, Kind, KubeObject, Namespace, ObjectName, Pod } from "../k8s/mod.ts";
import type { IssuedToken, Link, LinkConfig } from "../policy/mod.ts";
import type { CloudEvent, Side } from "../protocol/mod.ts";

/** What a function's module exports by default. See `defineFunction` for an example. */
export interface SyncFunction<L extends Link | undefined = Link | undefined> {
  /** The kinds whose events wake it. */
  on: Trigger<L>[];
  /** The one side that `target` reaches, and on which the function runs. */
  writes?: Side;
  /** What it writes, and what it reads live beyond its triggers. `podferry rbac` grants that and no more. */
  uses?: Use[];
  /** Runs once for each link. A function that involves both sides always does. */
  perLink?: boolean;
  /** `newest`, the default, skips a state that is already superseded; `every` skips none. */
  delivery?: "newest" | "every";
  /**
   * It runs only for the links that pass this, and costs the others no watch and no right. By default, all do. It is
   * asked of each site's own config, and then of the link that they agree on.
   */
  runsFor?(link: LinkConfig): boolean;
  /** In a tenant, its context has `earlierLinks`, and a change in those wakes every key. */
  ordered?: boolean;
  /** What an event wakes, unless its trigger says; by default its subject. Events that wait for one key become one call. */
  keys?(event: CloudEvent, link: L): string[];
  /**
   * For these events, reads of state are guessed from what the process has last seen, and checked together before the
   * first write or live read, and at the end. That spares round trips to NATS. After a wrong guess the call starts over,
   * so the handler must act only through its context. It suits new objects, since one not seen is guessed absent,
   * unless it has no namespace or is a pod that a tenant's function reads in its own cluster.
   */
  optimistic?(event: CloudEvent): boolean;
  /** May be called twice, late, out of order, or on two replicas at once. If it throws, it is called again. */
  handle(event: CloudEvent, context: Context<L>): Promise<Outcome> | Outcome;
  /** Further functions that are loaded with this one, each named `<this one's name>-<its key here>`. */
  parts?: Record<string, SyncFunction>;
  /** Set by `defineSync`. */
  sync?: SyncSummary;
}

/** What the runtime must know of a sync. */
export interface SyncSummary {
  kind: Kind;
  from: Side;
  select: "namespaces" | "namespacesWithPods" | "namedByPods";
  holdsPods: boolean;
  returns: Kind[];
}

/** A kind on one side: one that the cluster serves, or one that a function emits there. */
export interface Trigger<L extends Link | undefined = Link | undefined> {
  side: Side;
  apiVersion: string;
  kind: string;
  /** The function needs only names and labels. That is all it ever gets of a Secret. */
  metadataOnly?: boolean;
  /** On a host: only what is in the link's own namespaces. That is all it ever gets of the Pods. */
  linkOnly?: boolean;
  /**
   * On the function's own side: it gets all of the cluster's own objects of the kind, and the link's other side is told
   * of none. Pods, Nodes and Namespaces follow the link's policy instead.
   */
  local?: boolean;
  /**
   * For a function on a host: what podferry has labelled in the system namespaces of all its links, under the real names.
   * Only a function with such a trigger reaches its link's, as `SYSTEM_NAMESPACE`, and it reads that live.
   */
  system?: boolean;
  /** Events have only names and labels, and a live read from the other side has the contents. */
  confidential?: boolean;
  /**
   * Pure, and run by the side that has the object. The link is told only of the objects that some trigger passes, and
   * one that stops passing counts as deleted. Pods, Nodes and Namespaces follow the link's policy instead.
   */
  where?(object: AnyObject, link: LinkConfig): boolean;
  /** What an event of this trigger wakes, in place of the function's `keys`. */
  keys?(event: CloudEvent, link: L): string[];
}

/** What a function does to one kind, by default on the side where it runs. */
export interface Use {
  side?: Side;
  apiVersion: string;
  kind: string;
  /** The kind's name in URLs, where that is not its regular English plural. */
  plural?: string;
  subresource?: string;
  verbs: ("get" | "list" | "apply" | "create" | "patch" | "delete")[];
  /** The right is granted only where some link passes this. By default, all do. */
  neededFor?(link: LinkConfig): boolean;
}

/** Done; or to be called again on a timer; or to be called again, with back-off, until the wait is over. */
// biome-ignore lint/suspicious/noConfusingVoidType: a handler with no return statement must fit
export type Outcome = void | { againInMs: number } | { waitingFor: string; until?: AwaitedObject };

/** An object on the function's own side, in state. Its next change ends the wait, so the function need not poll. */
export interface AwaitedObject {
  kind: Kind;
  name: ObjectName;
}

/** All that one call of a function may read and write. */
export interface Context<L extends Link | undefined = Link | undefined> {
  /** What to reconcile. By default it is the event's subject: `namespace/name`, or `name`. */
  key: string;
  /** The link that this call is for. Unset where the function runs for a cluster as a whole. */
  link: L;
  /** For a sync or an `ordered` function in a tenant: the links that it runs for there, before this one in the config. */
  earlierLinks: LinkConfig[];
  readonly now: Date;
  readonly log: Logger;
  tenant: TenantReader;
  host: Reader;
  /** Writes to the side that the function's `writes` names. */
  target: Writer;
  /** Publishes an object for other functions. If the call has read it, as `fenced` does, it replaces no newer one. */
  emit<T extends KubeObject>(object: T): Promise<void>;
  /** The IP addresses that a name has where the function runs, sorted. A dry run and the test harness know none. */
  resolve(hostname: string): Promise<string[]>;
  /** Deletes an object that was emitted. */
  retract(kind: Kind, name: ObjectName): Promise<void>;
}

/** The context of a function that runs once for each link. */
export type LinkContext = Context<Link>;

/**
 * The result of a read. `last` is a deleted object as it ended, where state remembers that. `unknown` means that state
 * cannot tell yet, and the function is then called again. `deleted` from state is no proof: confirm it live before you
 * act.
 */
export type Found<T> =
  | { state: "present"; object: T; last?: undefined }
  | { state: "deleted"; object?: undefined; last?: T }
  | { state: "unknown"; object?: undefined; last?: undefined };

export interface ReadOptions {
  /**
   * By default `state`, which costs an API server nothing, for Pods, Nodes, Namespaces and the function's triggers.
   * For an object whose write has just met a conflict, the default is `live`.
   */
  from?: "state" | "live";
  /** For an object in state that the function neither emits nor is woken by: the calls of a burst share one read. */
  shared?: boolean;
}

export interface ListOptions<T> extends ReadOptions {
  namespace?: string;
  labelSelector?: string;
  /** Makes the read a live one. */
  fieldSelector?: string;
  where?(object: T): boolean;
  limit?: number;
}

/** Reads one side of a link. Namespaces have the tenant's names, on a host too. */
export interface Reader {
  get<T extends KubeObject>(kind: Kind<T>, name: ObjectName, options?: ReadOptions): Promise<Found<T>>;
  list<T extends KubeObject>(kind: Kind<T>, options?: ListOptions<T>): Promise<T[]>;
  /** State has the `last` of every object that it has held since this time. Unset if it can vouch for none. */
  remembersSince(kind: Kind): Promise<Date | undefined>;
}

export interface TenantReader extends Reader {
  /** Fresh tokens, bound to a forwarded pod, for each one that its spec mounts. */
  tokens(pod: Pod): Promise<Record<string, IssuedToken>>;
}

export interface PatchOptions {
  type?: "merge" | "strategic";
  subresource?: string;
}

export interface DeleteOptions {
  gracePeriodSeconds?: number;
  /** Any change since the object was seen is a conflict. */
  ifUnchanged?: boolean;
}

/**
 * Writes to one cluster. On a conflict, the function starts over, and reads that object live. On a link's host, it
 * refuses to change or delete an object that podferry did not make for that link's tenant.
 */
export interface Writer {
  apply<T extends KubeObject>(object: T): Promise<void>;
  create<T extends KubeObject>(object: T): Promise<void>;
  /** Returns the object as `create` would store it, and stores nothing. It needs the verb `create`. */
  dryRun<T extends KubeObject>(object: T): Promise<T>;
  /** Changes the object unless it has changed since it was `seen`, and returns it as it then is. */
  patch<T extends KubeObject>(seen: T, patch: object, options?: PatchOptions): Promise<T>;
  /** Deletes the object unless another has taken its name since it was `seen`. */
  delete(seen: KubeObject, options?: DeleteOptions): Promise<void>;
  /** Whether the kind is namespaced in the cluster that this reaches. Unset where that cannot be told, as in a replay. */
  isNamespaced(kind: Kind): Promise<boolean | undefined>;
  /** On a host: makes the tenant namespace's host namespace ready, as every `apply` and `create` does, and returns it. */
  namespace(name: string): Promise<Namespace>;
}
