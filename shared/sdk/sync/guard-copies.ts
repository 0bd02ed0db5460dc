import { keyOf, type ObjectName, parseKey, sameKind } from "../../k8s/mod.ts";
import { isSyncCopy, type Link, tryEach } from "../../policy/mod.ts";
import { isDeletion } from "../../protocol/mod.ts";
import type { LinkContext, SyncFunction, Trigger } from "../contract.ts";
import { type Guard, hostCopyTrigger, type KindSync, readWhole } from "./sync.ts";

/** Ends the key for all the copies in a namespace, or in all namespaces. */
const ALL_COPIES = "#all";

/**
 * Deletes the copies that a sync's guard no longer allows. It goes by the copy and not by its source, so it also works
 * where the source is unknown, has left the link, or cannot be written, and where only the host runs the sync.
 */
export function guardCopies(sync: KindSync, guard: Guard): SyncFunction<Link> {
  const { kind, plural } = sync;
  const wakingAll = (trigger: Trigger<Link>): Trigger<Link> => ({
    ...trigger,
    keys: (event, link) => (trigger.keys?.(event, link) ?? [""]).map((namespace) => namespace + ALL_COPIES),
  });
  return {
    on: [
      { ...hostCopyTrigger(sync), keys: (event) => (event.shared || isDeletion(event) ? [] : [event.subject]) },
      ...guard.on.map(wakingAll),
    ],
    writes: "host",
    uses: [{ ...kind, plural, verbs: ["delete"] }, ...(guard.uses ?? []), ...(sync.attachments?.uses ?? [])],

    async handle(_event, context) {
      const { key, host } = context;
      if (!key.endsWith(ALL_COPIES)) return check(sync, guard, parseKey(key), context);
      const copies = await host.list(kind, { namespace: key.slice(0, -ALL_COPIES.length) || undefined });
      await tryEach(copies.map((copy) => () => check(sync, guard, copy.metadata, context)));
    },
  };
}

async function check(sync: KindSync, guard: Guard, name: ObjectName, context: LinkContext): Promise<void> {
  try {
    await deleteIfRefused(sync, guard, name, context);
  } finally {
    // Otherwise the sync's main function does this.
    const isAgreed = context.link.syncedKinds?.some(({ kind }) => sameKind(kind, sync.kind));
    if (!isAgreed) await sync.attachments?.prune(name, undefined, context);
  }
}

async function deleteIfRefused(sync: KindSync, guard: Guard, name: ObjectName, context: LinkContext): Promise<void> {
  const { link, host, target, log } = context;
  const copy = await readWhole(sync, name, host);
  if (!copy || !isSyncCopy(copy, link.tenant) || copy.metadata.deletionTimestamp) return;
  const refusal = await guard.whyRefused(copy, context);
  if (!refusal) return;
  await target.delete(copy, { ifUnchanged: true });
  log.info(`removed the ${copy.kind} ${keyOf(name)}: ${refusal.message}`);
}
