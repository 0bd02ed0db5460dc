import { type KubeObject, NAMESPACE, type ObjectName, parseKey, sameJson, UnknownKindError } from "../../k8s/mod.ts";
import { isCopyForPods, isReturned, isSyncCopy, TIMERS } from "../../policy/mod.ts";
import { LABEL, otherSide, Refusal, type Side, SYNC_REASON } from "../../protocol/mod.ts";
import type { LinkContext, Outcome, Reader, ReadOptions } from "../contract.ts";
import { untilWatched } from "../until-watched.ts";
import { copyStateFor, type GuardedState } from "./copy-state.ts";
import { nameInUse, refusalOf } from "./refusals.ts";
import { copyNameOf, isConfidential, isWhole, type KindSync, type SyncedObject, selects } from "./sync.ts";
import { type CopyState, deletesCopy, writeCopy } from "./write-copy.ts";
import { withObservedGenerations, writeStatus } from "./write-status.ts";

/** Narrows a sync's selection by what takes a read. `from` is `live` where the answer may delete a copy. */
export type Admit = (source: KubeObject, hasCopy: boolean, options: ReadOptions) => Promise<boolean | "unknown">;

/** What differs between the functions that share `reconcileCopy`. */
export interface CopyHooks {
  admit?: Admit;
  /** Set for `returns`. A sync from the host may carry the same kind, and neither touches the other's copies. */
  isReturned?: boolean;
  /** Runs before a copy is created or changed. What it returns is thrown once the copy is written. */
  prepare?(state: CopyState): Promise<Refusal | undefined>;
  /** Runs in place of a copy's deletion. It resolves with whether another function has taken the copy over. */
  handOver?(copy: SyncedObject): Promise<boolean>;
  /** Set if a change of the copy has only just woken the key. Its status is then not put right at once. */
  isCopyJustChanged?: boolean;
  /** Shows a refusal to the owner of the tenant's object that it is about. */
  onRefusal(refusal: Refusal, about: KubeObject): Promise<void>;
  /** Runs when nothing has been refused. It gets the source, if the sync selects that, and why an attachment is left out. */
  onDone?(source: SyncedObject | undefined, leftOut: Refusal | undefined): Promise<void>;
}

/** Brings the copy of the source that the call's key names in line with that source. */
export async function reconcileCopy(sync: KindSync, hooks: CopyHooks, context: LinkContext): Promise<Outcome> {
  const call = new CopyCall(sync, hooks, context);
  try {
    const outcome = await call.run().finally(() => call.pruneAttachments());
    await hooks.onDone?.(call.source, call.leftOut);
    return outcome;
  } catch (error) {
    const refusal = refusalOf(error, context.link[otherSide(sync.from)]);
    const about = refusal && (await call.inTenant());
    if (refusal && about) await hooks.onRefusal(refusal, about);
    throw error;
  }
}

class CopyCall {
  source?: SyncedObject;
  leftOut?: Refusal;
  readonly #sync: KindSync;
  readonly #hooks: CopyHooks;
  readonly #context: LinkContext;
  readonly #name: ObjectName;
  readonly #copyName: ObjectName;
  /** The side that has the copies. */
  readonly #side: Side;
  #current?: SyncedObject;
  #wanted?: SyncedObject;

  constructor(sync: KindSync, hooks: CopyHooks, context: LinkContext) {
    this.#sync = sync;
    this.#hooks = hooks;
    this.#context = context;
    this.#name = parseKey(context.key);
    this.#copyName = copyNameOf(sync, this.#name, context.link);
    this.#side = otherSide(sync.from);
  }

  async run(): Promise<Outcome> {
    const sync = this.#sync;
    const context = this.#context;
    const { link } = context;
    const namespace = await this.#namespaceState();
    if (namespace === "not covered") return undefined;
    await this.#readCopy();
    if (this.#isAnotherFunctions()) return undefined;
    // Each host that has a copy of the source returns an object, and the first stays. Its end is no event here.
    if (this.#hooks.isReturned && this.#isReturnedByAnotherHost()) return { againInMs: TIMERS.otherHostRecheckMs };
    const source = namespace === "deleted" ? undefined : await this.#readSource("state");
    if (source === "unknown") return undefined;
    this.source = source;

    const state = await this.#stateFor(source);
    this.#wanted = state.wanted;
    if (state.current && !isSyncCopy(state.current, link[sync.from])) {
      if (state.refusal) throw state.refusal;
      if (!state.wanted) return undefined;
      state.current = await this.#takeOver(state.current, state.wanted);
    }
    if (namespace !== "deleted" && deletesCopy(sync, state) && !(await this.#isConfirmed(state))) {
      return { waitingFor: `the bus to agree with ${link[sync.from]}` };
    }
    if (state.wanted && !state.current) await this.#refuseOtherScope();
    if (!state.wanted && state.current && (await this.#hooks.handOver?.(state.current))) return undefined;
    await this.#attach(state);
    const refusal = state.wanted ? await this.#hooks.prepare?.(state) : state.refusal;
    const copy = await writeCopy(sync, state, context);
    if (refusal) throw refusal;
    if (!state.wanted) return undefined;
    // A new copy's event wakes the key again, and it gets its status then.
    return (copy && (await this.#showStatus(copy, state))) ?? this.#untilWatched();
  }

  async pruneAttachments(): Promise<void> {
    await this.#sync.attachments?.prune(this.#copyName, this.#wanted, this.#context);
  }

  async #attach(state: CopyState): Promise<void> {
    const { attachments } = this.#sync;
    if (!attachments || !state.wanted || !state.source) return;
    const { copy, warning } = await attachments.attach(state.wanted, state.source, this.#context);
    state.wanted = copy;
    this.#wanted = copy;
    this.leftOut = warning;
  }

  /**
   * Has the key looked at again until state has the copy. `#current` does not show that, since it may be from a live
   * read.
   */
  async #untilWatched(): Promise<Outcome> {
    const { kind } = this.#sync;
    const side = this.#context[this.#side];
    const isInState = this.#current && (await side.get(kind, this.#copyName, { from: "state" })).object;
    return isInState ? undefined : untilWatched(side, kind, [this.#copyName]);
  }

  /** The tenant's object of this name, or a stub for one that could not be made. */
  async inTenant(): Promise<KubeObject | undefined> {
    const { kind, from } = this.#sync;
    if (from === "host") return this.#current ?? { ...kind, metadata: this.#name };
    return (await this.#context.tenant.get(kind, this.#name)).object;
  }

  /** When a namespace leaves the link, its copies stay, as its pods do. When it is deleted, they go. */
  async #namespaceState(): Promise<"covered" | "not covered" | "deleted"> {
    const { link, tenant } = this.#context;
    const { namespace: name } = this.#name;
    if (!name || (this.#sync.from === "tenant" && !link.pods.namespaces)) return "covered";
    const { state, object } = await tenant.get(NAMESPACE, { name });
    if (this.#sync.from === "host") return object && !object.metadata.deletionTimestamp ? "covered" : "not covered";
    if (state !== "deleted") return object ? "covered" : "not covered";
    return (await tenant.get(NAMESPACE, { name }, { from: "live" })).object ? "not covered" : "deleted";
  }

  /** Reads what has the copy's name. */
  async #readCopy(): Promise<void> {
    const { kind, from } = this.#sync;
    const side = this.#context[this.#side];
    const { state, object } = await side.get(kind, this.#copyName);
    // State has only the copies. On a host, another object of that name shows when the create meets it.
    const isAbsent = state === "deleted" && from === "tenant";
    this.#current =
      (object && isWhole(this.#sync, object)) || isAbsent ? object : await this.#getLive(side, this.#copyName);
  }

  /** A kind that a cluster does not serve has no objects there. */
  async #getLive(side: Reader, name: ObjectName): Promise<SyncedObject | undefined> {
    try {
      return (await side.get(this.#sync.kind, name, { from: "live" })).object;
    } catch (error) {
      if (error instanceof UnknownKindError) return undefined;
      throw error;
    }
  }

  /** The source, if the link is to have a copy of it. */
  async #readSource(from: "state" | "live"): Promise<SyncedObject | undefined | "unknown"> {
    const sync = this.#sync;
    const { link, [sync.from]: side } = this.#context;
    const { state, object } = await side.get(sync.kind, this.#name, { from });
    if (state === "unknown") return "unknown";
    if (!object || !selects(sync, object, link)) return undefined;
    const hasCopy = this.#current !== undefined && isSyncCopy(this.#current, link[sync.from]);
    const isAdmitted = (await this.#hooks.admit?.(object, hasCopy, { from })) ?? true;
    if (isAdmitted === "unknown") return "unknown";
    if (!isAdmitted || (object.metadata.deletionTimestamp && !hasCopy)) return undefined;
    return from === "state" && isConfidential(sync) ? this.#readSource("live") : object;
  }

  #stateFor(source: SyncedObject | undefined): Promise<GuardedState> {
    const observed = { name: this.#name, source, current: this.#current, isReturned: this.#hooks.isReturned };
    return copyStateFor(this.#sync, observed, this.#context);
  }

  #isAnotherFunctions(): boolean {
    const current = this.#current;
    if (!current || !isSyncCopy(current, this.#context.link[this.#sync.from])) return false;
    return isReturned(current) !== Boolean(this.#hooks.isReturned);
  }

  #isReturnedByAnotherHost(): boolean {
    const current = this.#current;
    return current !== undefined && isReturned(current) && !isSyncCopy(current, this.#context.link.host);
  }

  /** A tenant defines its own kinds. By calling one namespaced, it could take any cluster-scoped name on the host. */
  async #refuseOtherScope(): Promise<void> {
    const { link, target } = this.#context;
    const { kind, from } = this.#sync;
    const isNamespaced = await target.isNamespaced(kind);
    if (isNamespaced === undefined || isNamespaced === Boolean(this.#name.namespace)) return;
    const namespaced = isNamespaced ? this.#side : from;
    const message = `${kind.kind} is namespaced in ${link[namespaced]} and cluster-scoped in ${link[otherSide(namespaced)]}`;
    throw new Refusal(SYNC_REASON.otherScope, `${message}: give both the same definition`);
  }

  /** A ConfigMap or Secret that was copied for a pod becomes the sync's. Anything else under the name is refused. */
  #takeOver(current: SyncedObject, wanted: SyncedObject): Promise<SyncedObject> {
    const { link, target } = this.#context;
    if (this.#side !== "host" || !isCopyForPods(current))
      throw nameInUse(SYNC_REASON.nameInUse, link[this.#side], current);
    return target.patch(current, { metadata: { labels: { ...wanted.metadata.labels, [LABEL.copy]: null } } });
  }

  /** The bus only suggests that a copy should end. The source's API server must say the same. */
  async #isConfirmed({ wanted }: CopyState): Promise<boolean> {
    const source = await this.#readSource("live");
    if (source === "unknown") return false;
    const live = await this.#stateFor(source);
    return deletesCopy(this.#sync, live) && sameJson(live.wanted, wanted);
  }

  /** A host's object shows its status in the tenant. */
  async #showStatus(copy: SyncedObject, { wanted, source }: CopyState): Promise<Outcome | undefined> {
    if (!wanted?.status || !source) return undefined;
    const { generation = 0 } = copy.metadata;
    const inCopysTerms = (observed: number): number =>
      observed < (source.metadata.generation ?? 0) ? generation - 1 : generation;
    const status = withObservedGenerations(wanted.status, inCopysTerms);
    const isHeldBack = this.#hooks.isCopyJustChanged === true && Object.keys(copy.status ?? {}).length > 0;
    return writeStatus(copy, status, isHeldBack, this.#context);
  }
}
