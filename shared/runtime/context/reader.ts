import type { Stored } from "../../bus/mod.ts";
import {
  canExist,
  isAmong,
  isKind,
  type Kind,
  type KubeObject,
  keyOf,
  matchesSelector,
  type ObjectName,
  POD,
  type Pod,
  parseSelector,
  SECRET,
  sameKind,
} from "../../k8s/mod.ts";
import type { IssuedToken } from "../../policy/mod.ts";
import { isDeletion, isVirtual, type Lane, type Side, subjectOf, subjectsOf } from "../../protocol/mod.ts";
import { isInState, lanesToRead } from "../../routing/instances.ts";
import { CORE_KINDS, isIndexed, type LiveReads, passes } from "../../routing/mod.ts";
import type { Found, ListOptions, ReadOptions, TenantReader } from "../../sdk/mod.ts";
import { type Call, conflictKey, NotListed } from "./call.ts";

/** One side, as one call reads it. */
export class SideReader implements TenantReader {
  readonly #call: Call;
  readonly #side: Side;

  constructor(call: Call, side: Side) {
    this.#call = call;
    this.#side = side;
  }

  async get<T extends KubeObject>(kind: Kind<T>, name: ObjectName, options?: ReadOptions): Promise<Found<T>> {
    if (!canExist(kind, name)) return { state: "deleted" };
    const { conflicts, environment } = this.#call;
    const conflicted =
      conflicts.size > 0 && this.#side === environment.instance.side && conflicts.has(conflictKey(kind, name));
    const isLive = this.#isLive(kind, options) || (conflicted && options?.from !== "state");
    if (isLive) await this.#call.confirmGuesses();
    const result = await (isLive ? this.#getLive(kind, name) : this.fromState(kind, name, options?.shared));
    if (result.state === "unknown") this.#call.unknown = this.#listOf(kind);
    if (result.object) this.#showGuard(result.object);
    return result;
  }

  async list<T extends KubeObject>(kind: Kind<T>, options: ListOptions<T> = {}): Promise<T[]> {
    const objects = await this.#list(kind, options);
    for (const object of objects) this.#showGuard(object);
    return objects;
  }

  #showGuard(object: KubeObject): void {
    if (this.#side === "host") this.#call.guard?.remember(object);
  }

  async #list<T extends KubeObject>(kind: Kind<T>, options: ListOptions<T>): Promise<T[]> {
    const { namespace, labelSelector, fieldSelector, where = () => true, limit } = options;
    if (fieldSelector !== undefined || this.#isLive(kind, options)) {
      await this.#call.confirmGuesses();
      const objects = await this.#live.list(kind, { namespace, labelSelector, fieldSelector });
      for (const object of objects) this.#refuseEmptiedSecret(object);
      return objects.filter(where).slice(0, limit);
    }
    const selector = parseSelector(labelSelector ?? "");
    const found = new Map<string, T>();
    for (const lane of this.#lanes(kind)) {
      if (!(await this.#isListed(lane, kind))) throw new NotListed(this.#listOf(kind));
      for await (const { event } of this.#call.environment.state(lane).scan(subjectsOf(kind, namespace))) {
        if (!event || isDeletion(event)) continue;
        const object = event.data as KubeObject as T;
        if (matchesSelector(selector, object.metadata.labels) && where(object))
          found.set(keyOf(object.metadata), object);
        if (found.size === limit) return [...found.values()];
      }
    }
    return [...found.values()];
  }

  async remembersSince(kind: Kind): Promise<Date | undefined> {
    const times = await Promise.all(this.#lanes(kind).map((lane) => this.#call.remembersSince(lane, kind)));
    return times.every((time) => time !== undefined) ? new Date(Math.max(...times)) : undefined;
  }

  async tokens(pod: Pod): Promise<Record<string, IssuedToken>> {
    const { peer, instance } = this.#call.environment;
    if (!peer || instance.side !== "host") throw new Error("tokens are for a function that runs on a link's host");
    await this.#call.confirmGuesses();
    return peer.tokens(pod);
  }

  /** Unlike `get`, it leaves to the caller what to do about `unknown`. */
  async fromState<T extends KubeObject>(kind: Kind<T>, name: ObjectName, shared = false): Promise<Found<T>> {
    const lanes = this.#lanes(kind);
    let result: Found<T> | undefined;
    for (const lane of lanes) {
      const stored = await this.#readSubject(lane, kind, name, shared);
      const object = stored?.event?.data as T | undefined;
      if (object && stored?.event && !isDeletion(stored.event)) return { state: "present", object };
      if (stored) result ??= object ? { state: "deleted", last: object } : { state: "unknown" };
    }
    if (result) return result;
    for (const lane of lanes) if (!(await this.#isListed(lane, kind))) return { state: "unknown" };
    return { state: "deleted" };
  }

  /** In a host's lane, the tenant's object comes before a copy of the host's own, if the function asked for that. */
  async #readSubject(lane: Lane, kind: Kind, name: ObjectName, shared: boolean): Promise<Stored | undefined> {
    const { fn, link, side } = this.#call.environment.instance;
    const { on } = fn.definition;
    const subject = subjectOf(lane, kind, name);
    const mayShare = (shared || isAmong(CORE_KINDS, kind) || isIndexed(kind, fn.definition)) && !isAmong(on, kind);
    // A node, a namespace or a tenant's own pod is most likely there, even if a burst has pushed it out of the cache.
    const isOwnPod = side === "tenant" && this.#side === "tenant" && sameKind(kind, POD);
    const mayBeEmpty = Boolean(name.namespace) && !isOwnPod;
    const stored = await (mayShare
      ? this.#call.readShared(lane, subject, mayBeEmpty)
      : this.#call.read(lane, subject, mayBeEmpty));
    if (stored || !link || lane.side !== "host" || isVirtual(kind) || sameKind(kind, POD)) return stored;

    const triggers = on.filter((trigger) => trigger.side === "host" && !trigger.linkOnly && sameKind(trigger, kind));
    if (triggers.length === 0) return undefined;
    const hostsOwn = await this.#call.read(lane, subjectOf(lane, kind, name, true), mayBeEmpty);
    const object = hostsOwn?.event?.data;
    return !object || triggers.some((trigger) => passes(trigger, object, link)) ? hostsOwn : undefined;
  }

  async #getLive<T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<Found<T>> {
    const object = await this.#live.get(kind, name);
    if (object) this.#refuseEmptiedSecret(object);
    return object ? { state: "present", object } : { state: "deleted" };
  }

  /** A Secret that comes without its contents would pass for an empty one, unless the function expects just that. */
  #refuseEmptiedSecret(object: KubeObject): void {
    const { instance, link } = this.#call.environment;
    if (this.#side === instance.side || !isKind(SECRET, object) || object.type || object.data) return;
    const { on } = instance.fn.definition;
    if (on.some((trigger) => trigger.side === this.#side && trigger.metadataOnly && sameKind(trigger, SECRET))) return;
    throw new Error(
      `${link?.[this.#side]} keeps the contents of the Secret ${keyOf(object.metadata)} to itself: only those that a ` +
        `forwarded pod names leave a tenant. To read just its name and labels, set "metadataOnly: true" on the trigger`,
    );
  }

  /** What functions emit has no list: an object that is not there has not been emitted. */
  async #isListed(lane: Lane, kind: Kind): Promise<boolean> {
    const { definition } = this.#call.environment.instance.fn;
    return (isVirtual(kind) && !isIndexed(kind, definition)) || this.#call.isListed(lane, kind);
  }

  #isLive(kind: Kind, options: ReadOptions | undefined): boolean {
    return options?.from ? options.from === "live" : !isInState(this.#call.environment.instance, this.#side, kind);
  }

  #lanes(kind: Kind): Lane[] {
    const lanes = lanesToRead(this.#call.environment.instance, this.#side, kind);
    if (lanes.length === 0) throw new Error(`state has no ${kind.kind} of a ${this.#side} for this function`);
    return lanes;
  }

  get #live(): LiveReads {
    const { instance, peer } = this.#call.environment;
    if (this.#side === instance.side) return this.#call.cluster;
    if (!peer) throw new Error(`this function runs for no link, so it has no ${this.#side}: give it "perLink: true"`);
    return peer;
  }

  #listOf({ kind }: Kind): string {
    return `the ${this.#side}'s list of ${kind} objects`;
  }
}
