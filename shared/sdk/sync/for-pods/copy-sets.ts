import { type ObjectName, parseKey } from "../../../k8s/mod.ts";
import { isCopyForPods, isLasting, type Link, TIMERS } from "../../../policy/mod.ts";
import {
  type CloudEvent,
  type CopyReceipt,
  digest,
  failedReceipt,
  type ObjectSet,
  receiptFor,
  receiptKindOf,
  setKindOf,
} from "../../../protocol/mod.ts";
import type { LinkContext, Outcome, SyncFunction } from "../../contract.ts";
import { type Fenced, fenced } from "../../fenced.ts";
import type { KindSync } from "../sync.ts";
import { isForLentNode, untilLent } from "./lent-demand.ts";
import { type Extent, type Kept, keepCopies } from "./set-copies.ts";
import { isDueWithSet, namesToLookAt, progressAfter, versionOf } from "./set-progress.ts";

const RECEIPT = "#receipt";

/** A namespace's set and its receipt, as a call has read them. */
interface SetState {
  namespace: string;
  set: ObjectSet | undefined;
  receipt: Fenced<CopyReceipt>;
  extent: Extent;
  /** The time before anything was read. */
  began: Date;
}

/**
 * The objects of a namespace that has forwarded pods → their copies on the host, which last as long as they do.
 * A change in the tenant wakes the namespace's key, and a change of a copy wakes only that copy's.
 */
export function copySets(sync: KindSync): SyncFunction<Link> {
  const { kind, plural } = sync;
  const keysOfCopy = ({ data, shared, subject }: CloudEvent): string[] =>
    isCopyForPods(data) && !shared && data.metadata.namespace ? [subject] : [];
  const keysOfReceipt = ({ data, subject }: CloudEvent): string[] =>
    data.metadata.namespace ? [] : [subject + RECEIPT];
  return {
    on: [
      { side: "tenant", ...setKindOf(kind) },
      { side: "host", ...kind, linkOnly: true, metadataOnly: true, keys: keysOfCopy },
      { side: "host", ...receiptKindOf(kind), keys: keysOfReceipt },
    ],
    writes: "host",
    uses: [
      { ...kind, plural, verbs: ["list", "create", "patch", "delete"] },
      { side: "tenant", ...kind, verbs: ["get", "list"] },
    ],

    async handle(_event, context) {
      const isByReceipt = context.key.endsWith(RECEIPT);
      const name = parseKey(isByReceipt ? context.key.slice(0, -RECEIPT.length) : context.key);
      const state = await readSet(sync, name.namespace ?? name.name, context);
      if (!state) return { waitingFor: "the bus to have the tenant's namespaces" };
      if (name.namespace) return keepOne(sync, state, name, context);
      // A slow replica may take back a receipt that pods wait for. No other change of a receipt leaves work to do.
      if (isByReceipt && (state.extent !== "all" || state.receipt.current?.version !== undefined)) return undefined;
      const outcome = await keepSet(sync, state, context);
      return state.set?.version && state.extent !== "all" ? untilLent(state.set) : outcome;
    },
  };
}

/** Unset while the bus cannot tell. */
async function readSet(sync: KindSync, namespace: string, context: LinkContext): Promise<SetState | undefined> {
  const began = context.now;
  const receipt = await fenced(receiptKindOf(sync.kind), { name: namespace }, context.host, context);
  const { object: set, last } = await context.tenant.get(setKindOf(sync.kind), { name: namespace });
  if (!set && !last && !(await wasListedBefore(began, sync, context))) return undefined;
  return { namespace, set, receipt, began, extent: await extentOf(sync, set, receipt.current, context) };
}

/**
 * Whether the list of sets was complete before the call began. A missing set deletes all of a namespace's copies, and
 * no live read can confirm it, so a bus that is still being refilled must not be believed.
 */
async function wasListedBefore(began: Date, { kind }: KindSync, { tenant }: LinkContext): Promise<boolean> {
  const since = await tenant.remembersSince(setKindOf(kind));
  return since !== undefined && since.getTime() + TIMERS.clockSkewMs < began.getTime();
}

async function extentOf(
  sync: KindSync,
  set: ObjectSet | undefined,
  receipt: CopyReceipt | undefined,
  context: LinkContext,
): Promise<Extent> {
  if (!set) return "none";
  if (versionOf(set) && sync.evenWithoutPods?.(context.link)) return "all";
  if (!set.version) return "existing";
  // A tenant of the first release lists no nodes, and reading all its pods at each change would cost too much.
  const isProven = receipt?.version !== undefined && set.nodes === undefined;
  return isProven || (await isForLentNode(set, { namespace: set.metadata.name }, context)) ? "all" : "existing";
}

async function keepOne(
  sync: KindSync,
  { namespace, set, receipt, extent }: SetState,
  { name }: ObjectName,
  context: LinkContext,
): Promise<Outcome> {
  // Each write of a copy wakes its key. For a source that keeps changing, that key would win every race for the next
  // write, and the namespace's key would never get to the receipt that pods wait for.
  if (set && extent === "all" && isDueWithSet(name, set, receipt.current, basisOf(extent, context)))
    return { againInMs: TIMERS.dueCopyRecheckMs };
  return outcomeOf(await keepCopies(sync, { namespace, extent, names: [name] }, context));
}

async function keepSet(sync: KindSync, state: SetState, context: LinkContext): Promise<Outcome> {
  const { namespace, set, receipt, extent } = state;
  // A namespace that has no copy and gets none costs no request.
  const hasCopy = async (): Promise<boolean> =>
    (await context.host.list(sync.kind, { namespace, where: isCopyForPods, limit: 1 })).length > 0;
  const hasWork = extent === "all" || (await hasCopy());
  if (!hasWork || !set || !versionOf(set)) {
    await receipt.retract();
    return hasWork ? outcomeOf(await keepCopies(sync, { namespace, extent }, context)) : undefined;
  }

  const basis = basisOf(extent, context);
  const names = namesToLookAt(set, receipt.current?.progress, basis);
  const kept = await keepCopies(sync, { namespace, extent, names }, context).catch(
    (failure): Partial<Kept> => ({ failure }),
  );
  const next = nextReceipt(state, kept.failure);
  const progress = kept.pending && progressAfter(set, basis, kept.pending);
  if (next) await receipt.emit({ ...next, ...receiptKindOf(sync.kind), progress });
  return outcomeOf(kept);
}

function basisOf(extent: Extent, { link }: LinkContext): string {
  return digest(JSON.stringify([link, extent]), 12);
}

/** An object that the host refuses, or a list that is too large for the bus, holds up no pod. */
function nextReceipt({ namespace, set, receipt, extent, began }: SetState, failure: unknown): CopyReceipt | undefined {
  const metadata = { name: namespace };
  const done = receiptFor(metadata, versionOf(set), began, receipt.current);
  if (extent !== "all") return { ...done, version: undefined, asOf: undefined };
  return !failure || isLasting(failure) ? done : failedReceipt(metadata, failure, receipt.current);
}

function outcomeOf({ outcome, failure }: Partial<Kept>): Outcome {
  if (failure) throw failure;
  return outcome;
}
