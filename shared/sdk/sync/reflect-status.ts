import { type KubeObject, NAMESPACE, parseKey } from "../../k8s/mod.ts";
import { coversNamespace, isSyncCopy, type Link, type LinkConfig, sourceUidOf } from "../../policy/mod.ts";
import type { LinkContext, SyncFunction } from "../contract.ts";
import { observedGenerationOf } from "./last-write.ts";
import { copyNameOf, hostCopyTrigger, type KindSync, readWhole, selects, sourceTrigger } from "./sync.ts";
import { isJustChanged, withObservedGenerations, writeStatus } from "./write-status.ts";

/** The key that a change of the source wakes. It is apart from the copy's, whose news must not wait with it. */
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
      if (!source || (await isCarriedEarlier(sync, source, context))) return;
      const copy = await readWhole(sync, copyNameOf(sync, name, link), host);
      if (!copy || !isSyncCopy(copy, link.tenant) || sourceUidOf(copy) !== source.metadata.uid) return;
      const status = sync.status?.(copy, source);
      if (!status) return;
      if (status instanceof Promise) throw new Error("status must return an object, and cannot be async");
      const inSourcesTerms = (observed: number): number => observedGenerationOf(copy, observed);
      const isHeldBack = isBySource && isJustChanged(event, context);
      return writeStatus(source, withObservedGenerations(status, inSourcesTerms), isHeldBack, context);
    },
  };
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
