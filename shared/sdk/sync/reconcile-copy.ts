import { type KubeObject, NAMESPACE, type ObjectName, parseKey, sameJson, UnknownKindError } from "../../k8s/mod.ts";
import { asRefusal, isCopyForPods, isSyncCopy, syncLabels } from "../../policy/mod.ts";
import { ANNOTATION, LABEL, otherSide, Refusal, type Side, SYNC_REASON } from "../../protocol/mod.ts";
import type { LinkContext, Outcome, Reader, ReadOptions } from "../contract.ts";
import { untilWatched } from "../until-watched.ts";
import { copyNameOf, isConfidential, type KindSync, type SyncedObject, selects } from "./sync.ts";
import { wantedCopy, withMarks } from "./wanted-copy.ts";
import { type CopyState, endsCopy, nameInUse, writeCopy } from "./write-copy.ts";
import { withObservedGenerations, writeStatus } from "./write-status.ts";

/** Narrows a sync's selection by what takes a read. `from` is `live` where the answer may delete a copy. */
export type Admit = (source: KubeObject, hasCopy: boolean, options: ReadOptions) => Promise<boolean | "unknown">;

export interface CopyHooks {
  admit?: Admit;
  /** Set for `returns`. A sync from the host may carry the same kind, and neither touches the other's copies. */
  isReturned?: boolean;
  /** Runs before a copy is created or changed. */
  prepare?(state: CopyState): Promise<void>;
  /** Shows a refusal to the owner of the tenant's object that it is about. */
  onRefusal(refusal: Refusal, about: KubeObject): Promise<void>;
}

/** Brings the copy of the source that the call's key names in line with that source. */
export async function reconcileCopy(sync: KindSync, hooks: CopyHooks, context: LinkContext): Promise<Outcome> {
  const call = new CopyCall(sync, hooks, context);
  try {
    return await call.run();
  } catch (error) {
    const refusal = refusalOf(error, context.link[otherSide(sync.from)]);
    const about = refusal && (await call.inTenant());
    if (refusal && about) await hooks.onRefusal(refusal, about);
    throw error;
  }
}

class CopyCall {
  readonly #sync: KindSync;
  readonly #hooks: CopyHooks;
  readonly #context: LinkContext;
  readonly #name: ObjectName;
  readonly #copyName: ObjectName;
  /** The side that has the copies. */
  readonly #side: Side;
  #current?: SyncedObject;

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
    const source = namespace === "deleted" ? undefined : await this.#readSource("state");
    if (source === "unknown") return undefined;

    const state = this.#stateFor(source);
    if (state.current && !isSyncCopy(state.current, link[sync.from])) {
      if (!state.wanted) return undefined;
      if (!this.#isTakenOver(state.current)) throw nameInUse(SYNC_REASON.nameInUse, link[this.#side], state.current);
    }
    if (namespace !== "deleted" && endsCopy(sync, state) && !(await this.#isConfirmed(state))) {
      return { waitingFor: `the bus to agree with ${link[sync.from]}` };
    }
    if (state.wanted && !state.current) await this.#refuseOtherScope();
    if (state.wanted) await this.#hooks.prepare?.(state);
    await this.#write(state);
    return state.wanted ? this.#untilWatched() : undefined;
  }

  /** That the copy was found says nothing about state, since after a conflict it is read live. */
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
    const isWhole = object && !isConfidential(this.#sync) && !object.metadata.annotations?.[ANNOTATION.tooLarge];
    // A tenant's state has only the copies, so its own object of that name takes a live read.
    const isAbsent = state === "deleted" && from === "tenant";
    this.#current = isWhole || isAbsent ? object : await this.#getLive(side, this.#copyName);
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

  #stateFor(source: SyncedObject | undefined): CopyState {
    const { link } = this.#context;
    const { name } = this.#copyName;
    const copy = source && wantedCopy(this.#sync, source, this.#copyName, link);
    const annotations = name === this.#name.name ? undefined : { [ANNOTATION.sourceName]: this.#name.name };
    const labels = source && syncLabels(source, name, link[this.#sync.from]);
    const returned = this.#hooks.isReturned && { [LABEL.returned]: "true" };
    const wanted = copy && withMarks(copy, { ...labels, ...returned }, annotations);
    return { current: this.#current, wanted, source };
  }

  #isAnotherFunctions(): boolean {
    const current = this.#current;
    if (!current || !isSyncCopy(current, this.#context.link[this.#sync.from])) return false;
    return Boolean(current.metadata.labels?.[LABEL.returned]) !== Boolean(this.#hooks.isReturned);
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

  /** A ConfigMap or Secret that was copied for a pod becomes the sync's, since both stand for the same object. */
  #isTakenOver(current: KubeObject): boolean {
    return this.#side === "host" && isCopyForPods(current);
  }

  /** The bus only suggests that a copy should end. The source's API server must say the same. */
  async #isConfirmed({ wanted }: CopyState): Promise<boolean> {
    const source = await this.#readSource("live");
    if (source === "unknown") return false;
    const live = this.#stateFor(source);
    return endsCopy(this.#sync, live) && sameJson(live.wanted, wanted);
  }

  async #write(state: CopyState): Promise<void> {
    const { wanted, source } = state;
    const copy = await writeCopy(this.#sync, state, this.#context);
    // A new copy's event wakes the key again, and it gets its status then.
    if (!copy || !wanted?.status || !source) return;
    const { generation = 0 } = copy.metadata;
    const inCopysTerms = (observed: number): number =>
      observed < (source.metadata.generation ?? 0) ? generation - 1 : generation;
    await writeStatus(copy, withObservedGenerations(wanted.status, inCopysTerms), this.#context);
  }
}

/** The error as something to tell an object's owner. A conflict, an overload or an outage is nothing to tell. */
function refusalOf(error: unknown, cluster: string): Refusal | undefined {
  if (error instanceof UnknownKindError) return new Refusal(SYNC_REASON.kindNotServed, error.message);
  if (error instanceof Refusal) return error;
  const refusal = asRefusal(error, cluster);
  return refusal && new Refusal(SYNC_REASON.refused, refusal.message);
}
