import { CONFIG_MAP, type ObjectName, parseKey } from "../../../k8s/mod.ts";
import { isGrant, type Link, namerOf, namesOnGrant, TIMERS } from "../../../policy/mod.ts";
import { LABEL } from "../../../protocol/mod.ts";
import type { LinkContext, Outcome, SyncFunction } from "../../contract.ts";
import { hostCopyTrigger, type KindSync, type Returned, readWhole } from "../sync.ts";
import { findNamer, grantTriggers, isStillNamed, keysNamedBy, namesIt, readGranted } from "./returned.ts";

/** Binds each grant to the object that the host's operator makes, and removes the grants that are of no more use. */
export function keepGrants(sync: KindSync, returned: Returned): SyncFunction<Link> {
  return {
    on: [
      ...grantTriggers(returned),
      { ...hostCopyTrigger(sync), keys: (event, link) => keysNamedBy(returned, event, link) },
    ],
    writes: "host",
    uses: [
      { ...CONFIG_MAP, verbs: ["patch", "delete"] },
      { ...sync.kind, plural: sync.plural, verbs: ["list"] },
      { ...returned.kind, plural: returned.plural, verbs: ["get"] },
    ],
    runsFor: returned.runsFor,

    async handle(_event, context) {
      const { key, link, host, target, now } = context;
      const name = parseKey(key);
      const { grant, object, isBound } = await readGranted(returned, name, "state", context);
      if (!grant || !isGrant(grant, sync.kind) || isBound) return undefined;

      if (!namesIt(returned, await readWhole(sync, namerOf(grant), host), name, link)) {
        const another = await findNamer(sync, returned, name, "host", context);
        const leftMs = Date.parse(grant.metadata.creationTimestamp ?? "") + TIMERS.openGrantLifeMs - now.getTime();
        if (another) await target.patch(grant, { metadata: { annotations: namesOnGrant(name, another) } });
        else if (leftMs > 0) return { againInMs: leftMs };
        else await target.delete(grant);
        return undefined;
      }
      // No event wakes this key when a copy stops naming the object, so an open grant is polled.
      return object ? bind(sync, returned, name, context) : { againInMs: 10 * TIMERS.openGrantLifeMs };
    },
  };
}

/** All is read live, and in this order: the grant, the object, and then the copy that names it. */
async function bind(sync: KindSync, returned: Returned, name: ObjectName, context: LinkContext): Promise<Outcome> {
  const { grant, object, isBound } = await readGranted(returned, name, "live", context);
  if (!grant || !object || isBound) return undefined;
  if (!(await isStillNamed(sync, returned, grant, context)))
    return { waitingFor: `the bus to agree with ${context.link.host}` };
  await context.target.patch(grant, { metadata: { labels: { [LABEL.sourceUid]: object.metadata.uid } } });
}
