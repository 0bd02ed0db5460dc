import { type KubeObject, NAMESPACE, type ObjectName, parseKey } from "../../k8s/mod.ts";
import { coversNamespace, isSyncCopy, type Link, type LinkConfig, sourceUidOf } from "../../policy/mod.ts";
import { ANNOTATION } from "../../protocol/mod.ts";
import type { LinkContext, Reader, SyncFunction } from "../contract.ts";
import { observedGenerationOf } from "./last-write.ts";
import {
  copyNameOf,
  hostCopyTrigger,
  isConfidential,
  type KindSync,
  type SyncedObject,
  selects,
  sourceTrigger,
} from "./sync.ts";
import { withObservedGenerations, writeStatus } from "./write-status.ts";

/** A copy's status on the host → its source's in the tenant. */
export function reflectStatus(sync: KindSync): SyncFunction<Link> {
  const { kind, plural } = sync;
  return {
    on: [hostCopyTrigger(sync), sourceTrigger(sync)],
    writes: "tenant",
    uses: [
      { ...kind, plural, verbs: ["patch"] },
      { ...kind, subresource: "status", verbs: ["patch"] },
    ],
    keys: ({ subject }) => [subject],

    async handle(_event, context) {
      const { key, link, tenant, host } = context;
      const name = parseKey(key);
      const source = await readWhole(sync, name, tenant);
      if (!source || (await isCarriedEarlier(sync, source, context))) return;
      const copy = await readWhole(sync, copyNameOf(sync, name, link), host);
      if (!copy || !isSyncCopy(copy, link.tenant) || sourceUidOf(copy) !== source.metadata.uid) return;
      const status = sync.status?.(copy, source);
      if (!status) return;
      const inSourcesTerms = (observed: number): number => observedGenerationOf(copy, observed);
      await writeStatus(source, withObservedGenerations(status, inSourcesTerms), context);
    },
  };
}

async function readWhole(sync: KindSync, name: ObjectName, side: Reader): Promise<SyncedObject | undefined> {
  const { object } = await side.get(sync.kind, name);
  const isWhole = !isConfidential(sync) && !object?.metadata.annotations?.[ANNOTATION.tooLarge];
  return object && !isWhole ? (await side.get(sync.kind, name, { from: "live" })).object : object;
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
