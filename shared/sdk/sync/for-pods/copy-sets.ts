import type { ObjectName } from "../../../k8s/mod.ts";
import { isCopyForPods, isLasting, type Link } from "../../../policy/mod.ts";
import {
  type CloudEvent,
  failedReceipt,
  LABEL,
  REASON,
  receiptFor,
  receiptKindOf,
  setKindOf,
} from "../../../protocol/mod.ts";
import type { LinkContext, Outcome, SyncFunction } from "../../contract.ts";
import { fenced } from "../../fenced.ts";
import { untilWatched } from "../../until-watched.ts";
import { nameInUse } from "../refusals.ts";
import type { KindSync, SyncedObject } from "../sync.ts";
import { wantedCopy, withMarks } from "../wanted-copy.ts";
import { writeCopy } from "../write-copy.ts";
import { isForLentNode, untilLent } from "./lent-demand.ts";

/** Which of a namespace's objects have copies: all, those that have one already, or none. */
type Extent = "all" | "existing" | "none";

/** The objects of a namespace that has forwarded pods → their copies on the host, which last as long as they do. */
export function copySets(sync: KindSync): SyncFunction<Link> {
  const { kind, plural } = sync;
  const setKind = setKindOf(kind);
  const receiptKind = receiptKindOf(kind);
  const keysOfCopy = ({ data, shared }: CloudEvent): string[] =>
    isCopyForPods(data) && !shared && data.metadata.namespace ? [data.metadata.namespace] : [];
  return {
    on: [
      { side: "tenant", ...setKind },
      { side: "host", ...kind, linkOnly: true, metadataOnly: true, keys: keysOfCopy },
      // A slow replica may retract one that is wanted again.
      { side: "host", ...receiptKind, keys: ({ data, subject }) => (data.metadata.namespace ? [] : [subject]) },
    ],
    writes: "host",
    uses: [
      { ...kind, plural, verbs: ["list", "create", "patch", "delete"] },
      { side: "tenant", ...kind, verbs: ["list"] },
    ],

    async handle(_event, context) {
      const { key: namespace, tenant, host } = context;
      const began = context.now;
      const metadata = { name: namespace };
      const receipt = await fenced(receiptKind, metadata, host, context);
      const { state, object: set } = await tenant.get(setKind, metadata);
      if (state === "unknown") return undefined;
      if (!set?.version) {
        await receipt.retract();
        return keepExistingCopies(sync, set?.idle?.version ? "existing" : "none", context);
      }
      // A tenant of the first release lists no nodes, and reading all its pods at each change would cost too much.
      const isProven = receipt.current !== undefined && set.nodes === undefined;
      if (!isProven && !(await isForLentNode(set, { namespace }, context))) {
        await keepExistingCopies(sync, "existing", context);
        return untilLent(set);
      }

      const done = { ...receiptFor(metadata, set.version, began, receipt.current), ...receiptKind };
      try {
        const outcome = await keepCopies(sync, "all", context);
        await receipt.emit(done);
        return outcome;
      } catch (error) {
        // An object that the host refuses, or a list that is too large for the bus, holds up no pod.
        const failed = isLasting(error) ? done : failedReceipt(metadata, error, receipt.current);
        if (failed) await receipt.emit({ ...failed, ...receiptKind });
        throw error;
      }
    },
  };
}

/** For a namespace that gets no new copy. One that has none costs no request. */
async function keepExistingCopies(sync: KindSync, extent: Extent, context: LinkContext): Promise<Outcome> {
  const { key: namespace, host } = context;
  const [copy] = await host.list(sync.kind, { namespace, where: isCopyForPods, limit: 1 });
  return copy && keepCopies(sync, extent, context);
}

/** One object that fails holds up no other. It throws a verdict only if nothing else has gone wrong. */
async function keepCopies(sync: KindSync, extent: Extent, context: LinkContext): Promise<Outcome> {
  const { key: namespace, link, tenant, host } = context;
  const onHost = byName(await host.list(sync.kind, { namespace, from: "live" }));
  const inTenant = byName(extent === "none" ? [] : await tenant.list(sync.kind, { namespace, from: "live" }));
  const copies: ObjectName[] = [];
  const keepCopy = async (name: string): Promise<void> => {
    const current = onHost.get(name);
    const source = extent === "all" || isCopyForPods(current) ? inTenant.get(name) : undefined;
    const copy = source && wantedCopy(sync, source, { namespace, name }, link);
    if (current && !isCopyForPods(current)) {
      if (copy) throw nameInUse(REASON.notOurs, link.host, current);
      return;
    }
    await writeCopy(sync, { current, wanted: copy && withMarks(copy, { [LABEL.copy]: "true" }), source }, context);
    if (copy) copies.push({ namespace, name });
  };
  const failures: unknown[] = [];
  for (const name of new Set([...onHost.keys(), ...inTenant.keys()])) {
    await keepCopy(name).catch((error) => failures.push(error));
  }
  if (failures.length > 0) throw failures.find((error) => !isLasting(error)) ?? failures[0];
  return untilWatched(host, sync.kind, copies);
}

function byName(objects: SyncedObject[]): Map<string, SyncedObject> {
  return new Map(objects.map((object) => [object.metadata.name, object]));
}
