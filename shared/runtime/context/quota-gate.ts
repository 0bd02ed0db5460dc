import { hasStatus, isKind, type KubeObject, POD, type PodSpec, type Resources, sameJson } from "../../k8s/mod.ts";
import {
  boundsKind,
  isDenied,
  type Link,
  leftoverShare,
  NoRoomYet,
  needName,
  type Quota,
  quotaDigest,
  quotaExceeded,
  requestedBeyondShare,
  SYSTEM_NAMESPACE,
  TIMERS,
  withQuotaDefaults,
  withResizedDefaults,
} from "../../policy/mod.ts";
import { LABEL, QUOTA_NEED, QUOTA_QUEUE, QUOTA_SHARE, type QuotaNeed } from "../../protocol/mod.ts";
import type { AwaitedObject, PatchOptions } from "../../sdk/mod.ts";
import type { Call } from "./call.ts";
import { emit } from "./emit.ts";
import { SideReader } from "./reader.ts";

export type Verb = "create" | "dryRun" | "change";

/** How a LimitRange words its refusals. */
const OUTSIDE_LIMIT_RANGE = /is forbidden: .*(m(in|ax)imum \S+ usage|limit to request ratio) per (Container|Pod)/;

/**
 * Holds one call's writes on a host to the tenant's quota, so that no function can forget it. A write waits until the
 * host enforces its namespace's share. If the host then refuses it, this asks quota-share for more.
 */
export class QuotaGate {
  readonly #call: Call;
  readonly #link: Link;

  constructor(call: Call, link: Link) {
    this.#call = call;
    this.#link = link;
  }

  /** Makes an object, or tries to. A pod gets the requests and limits that the quota needs it to state. */
  make<T extends KubeObject, Result>(object: T, verb: Verb, write: (object: T) => Promise<Result>): Promise<Result> {
    const { quota } = this.#link;
    const stated = quota && isKind(POD, object) ? (withQuotaDefaults(object, quota) as KubeObject as T) : object;
    if (stated === object) return this.#pass(object, verb, () => write(object));
    // A LimitRange that refuses these defaults has its own.
    const orBare = (error: unknown): Promise<Result> =>
      hasStatus(error, 403) && OUTSIDE_LIMIT_RANGE.test(error.message) ? write(object) : Promise.reject(error);
    return this.#pass(object, verb, () => write(stated).catch(orBare));
  }

  /** Only a change of a spec can take more room, and of a pod's only a resize. */
  patch<Result>(
    seen: KubeObject,
    patch: { metadata?: object; spec?: Partial<PodSpec> },
    { subresource }: PatchOptions,
    write: (patch: object) => Promise<Result>,
  ): Promise<Result> {
    const { quota } = this.#link;
    if (!patch.spec || (isKind(POD, seen) && subresource !== "resize")) return write(patch);
    const spec = quota && isKind(POD, seen) ? withResizedDefaults(patch.spec, seen, quota) : patch.spec;
    return this.#pass(seen, "change", () => write({ ...patch, spec }));
  }

  async #pass<Result>(object: KubeObject, verb: Verb, write: () => Promise<Result>): Promise<Result> {
    const { quota } = this.#link;
    const { namespace } = object.metadata;
    if (!quota || !namespace || namespace === SYSTEM_NAMESPACE || !boundsKind(quota, object)) {
      return write().catch((error) => {
        throw !quota && requestedBeyondShare(error) ? leftoverShare(this.#link) : error;
      });
    }
    const [isEnforced, hasQueue] = await Promise.all([this.#isEnforced(namespace, quota), this.#hasQueue()]);
    const need = hasQueue ? await this.#needOf(object) : undefined;
    // A new pod asks for the same each time, so the host is not troubled again until the answer is yes.
    const isWaiting = need && need.answer !== "granted" && isKind(POD, object) && verb !== "change" && !need.isChange;
    if (isWaiting) throw await this.#ask(object, verb, {});
    if (!isEnforced) {
      const awaited = { kind: QUOTA_SHARE, name: { name: namespace } };
      throw this.#waiting(new NoRoomYet(`${this.#link.host} to enforce the namespace's share of the quota`), awaited);
    }
    if (need?.answer === "granted" && verb !== "dryRun") await this.#take(need);
    const result = await write().catch(async (error) => {
      const requested = requestedBeyondShare(error);
      throw requested ? await this.#ask(object, verb, requested) : error;
    });
    if (need && verb !== "dryRun") await emit(this.#call, QUOTA_NEED, need.metadata);
    return result;
  }

  /** A grant wakes every replica that waits for it, and the host counts even a create that then meets a conflict. */
  async #take(need: QuotaNeed): Promise<void> {
    const now = this.#call.environment.now();
    if (need.takenAt && now.getTime() - Date.parse(need.takenAt) < TIMERS.quotaRecheckMs) {
      throw this.#waiting(new NoRoomYet("another replica's write", need.takenAt));
    }
    await emit(this.#call, QUOTA_NEED, need.metadata, { ...need, takenAt: now.toISOString() } as QuotaNeed);
  }

  async #isEnforced(name: string, quota: Quota): Promise<boolean> {
    // A replay or a test has no API server, and so no admission to wait for.
    if (!this.#call.environment.cluster.dryRun) return true;
    const { object: share } = await new SideReader(this.#call, "host").fromState(QUOTA_SHARE, { name });
    return share?.of === quotaDigest(quota);
  }

  async #hasQueue(): Promise<boolean> {
    const name = { name: this.#link.tenant };
    return (await new SideReader(this.#call, "host").fromState(QUOTA_QUEUE, name, true)).object !== undefined;
  }

  /** The need of an earlier object of the same name does not count. */
  async #needOf(object: KubeObject): Promise<QuotaNeed | undefined> {
    const name = needName(object, object.metadata);
    const { object: need } = await new SideReader(this.#call, "host").fromState(QUOTA_NEED, name);
    return need?.object.tenantUid === object.metadata.labels?.[LABEL.tenantUid] ? need : undefined;
  }

  /** Makes or renews the write's need, and returns the error with which the write ends. */
  async #ask(object: KubeObject, verb: Verb, refused: Resources): Promise<Error> {
    const { apiVersion, kind, metadata } = object;
    const now = this.#call.environment.now();
    const isChange = verb === "change" || undefined;
    const found = await this.#needOf(object);
    const before = found?.isChange === isChange ? found : undefined;
    const requested = { ...before?.requested, ...refused };
    const isSame = before && before.answer !== "granted" && sameJson(before.requested, requested);
    const isDue = !before || now.getTime() - Date.parse(before.askedAt) > TIMERS.quotaNeedRenewalMs;
    const need: QuotaNeed = isSame
      ? { ...before, askedAt: isDue ? now.toISOString() : before.askedAt }
      : {
          ...QUOTA_NEED,
          metadata: needName(object, metadata),
          object: {
            apiVersion,
            kind,
            namespace: metadata.namespace ?? "",
            name: metadata.name,
            tenantUid: metadata.labels?.[LABEL.tenantUid],
          },
          isChange,
          requested,
          since: before?.since ?? now.toISOString(),
          askedAt: now.toISOString(),
          inherits: before?.inherits,
        };
    // The answer may have come since the write began.
    const isAnswered = !isSame && Object.keys(refused).length === 0;
    if (!isAnswered) await emit(this.#call, QUOTA_NEED, need.metadata, need);
    const isOverQuota = isDenied(need, this.#link);
    const error = isOverQuota
      ? quotaExceeded(need, this.#link)
      : new NoRoomYet("a larger share of the quota", need.since);
    return this.#waiting(error, { kind: QUOTA_NEED, name: need.metadata });
  }

  #waiting(error: Error, until?: AwaitedObject): Error {
    this.#call.awaitsRoom ??= { waitingFor: error instanceof NoRoomYet ? error.message : "room in the quota", until };
    return error;
  }
}
