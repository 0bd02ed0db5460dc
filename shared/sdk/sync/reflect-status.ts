import { type KubeObject, NAMESPACE, type ObjectName, parseKey } from "../../k8s/mod.ts";
import { coversNamespace, isSyncCopy, type Link, type LinkConfig, sourceUidOf } from "../../policy/mod.ts";
import type { LinkContext, SyncFunction } from "../contract.ts";
import { observedGenerationOf } from "./last-write.ts";
import { copyNameOf, hostCopyTrigger, type KindSync, readWhole, selects, sourceTrigger } from "./sync.ts";
import { isJustChanged, withObservedGenerations, writeStatus } from "./write-status.ts";

/** Ends the key that a change of the source wakes. That key may wait, and must not delay a new status from the copy. */
const BY_SOURCE = "#source";

/** A copy's status on the host → its source's in the tenant. */
export function reflectStatus(sync: KindSync): SyncFunction<Link> {
  const { kind, plural } = sync;
  return {
    on: [hostCopyTrigger(sync), { ...sourceTrigger(sync), keys: ({ subject }) => [subject + BY_SOURCE] }],
    writes: "tenant",
    uses: [
      { ...kind, plural, verbs: ["patch"] },
      { ...kind, subresource: "status", verbs: ["patch"] },
    ],

    async handle(event, context) {
      const { key, link, tenant, host } = context;
      const isBySource = key.endsWith(BY_SOURCE);
      const name = parseKey(isBySource ? key.slice(0, -BY_SOURCE.length) : key);
      const source = await readWhole(sync, name, tenant);
      if (!source || (!sync.mergeStatus && (await isCarriedEarlier(sync, source, context)))) return;
      const copyName = copyNameOf(sync, name, link);
      const copy = await readWhole(sync, copyName, host);
      const own = copy
        ? statusOfCopy(sync, copy, source, link)
        : await statusWithoutCopy(sync, copyName, source, context);
      const status = own && sync.mergeStatus ? sync.mergeStatus(own, source, { link }) : own;
      if (!status) return;
      // A bus that has just been emptied may lack a copy.
      if (!copy && (await host.get(kind, copyName, { from: "live" })).object) return;
      const isHeldBack = isBySource && isJustChanged(event, context);
      return writeStatus(source, status, isHeldBack, context);
    },
  };
}

function statusOfCopy(sync: KindSync, copy: KubeObject, source: KubeObject, link: Link): object | undefined {
  if (!isCopyOf(source, copy, link)) return undefined;
  const status = sync.status?.(copy, source, { link });
  if (status instanceof Promise) throw new Error("status must return an object, and cannot be async");
  return status && withObservedGenerations(status, (observed) => observedGenerationOf(copy, observed));
}

async function statusWithoutCopy(
  sync: KindSync,
  copyName: ObjectName,
  source: KubeObject,
  { link, host }: LinkContext,
): Promise<object | undefined> {
  if (!sync.statusWithoutCopy) return undefined;
  const { state, last } = await host.get(sync.kind, copyName);
  if (state !== "deleted") return undefined;
  return sync.statusWithoutCopy(source, { link, last: last && isCopyOf(source, last, link) ? last : undefined });
}

function isCopyOf(source: KubeObject, copy: KubeObject, { tenant }: LinkConfig): boolean {
  return isSyncCopy(copy, tenant) && sourceUidOf(copy) === source.metadata.uid;
}

/** Where several links carry an object, the first in the config writes its status. */
async function isCarriedEarlier(sync: KindSync, source: KubeObject, context: LinkContext): Promise<boolean> {
  const { link, earlierLinks, tenant } = context;
  const carries = (other: LinkConfig): boolean =>
    selects(sync, source, other) &&
    (!sync.translate || Boolean(sync.translate(source, { link: { ...link, ...other } })));
  const links = earlierLinks.filter(carries);
  const { namespace: name } = source.metadata;
  if (!name || links.length === 0) return links.length > 0;
  const { object: namespace } = await tenant.get(NAMESPACE, { name });
  return !namespace || links.some((other) => coversNamespace(other, namespace));
}
