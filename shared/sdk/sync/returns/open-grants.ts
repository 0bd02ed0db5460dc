import { CONFIG_MAP, type KubeObject, keyOf, type ObjectName } from "../../../k8s/mod.ts";
import { grantName, isGrant, type Link, namerOf, openGrant } from "../../../policy/mod.ts";
import { type CloudEvent, isDeletion, Refusal, SYNC_REASON } from "../../../protocol/mod.ts";
import type { LinkContext, Trigger } from "../../contract.ts";
import { nameInUse } from "../refusals.ts";
import type { KindSync, Returned } from "../sync.ts";
import type { CopyState } from "../write-copy.ts";
import { isStillNamed, namesIt, readGranted, returnedNames } from "./returned.ts";

/**
 * Before a copy is written, opens a grant for each name that it gives and that nothing on the host has yet. It returns
 * why one of the objects will not be returned, if one will not.
 */
export async function openGrants(sync: KindSync, state: CopyState, context: LinkContext): Promise<Refusal | undefined> {
  const refusals: Refusal[] = [];
  for (const returned of sync.returns ?? []) {
    for (const name of returnedNames(returned, state.wanted, context.link)) {
      if (await claim(sync, returned, name, state, context)) continue;
      const had = `${context.link.host} had a ${returned.kind.kind} ${name.name} before a ${sync.kind.kind} named it`;
      refusals.push(new Refusal(SYNC_REASON.notReturned, `${had}, so it is not returned: use another name`));
    }
  }
  return refusals[0];
}

/** Resolves with whether the name has a grant now. */
async function claim(
  sync: KindSync,
  returned: Returned,
  name: ObjectName,
  { current, wanted }: CopyState,
  context: LinkContext,
): Promise<boolean> {
  const { link, host, target } = context;
  const wasNamed = namesIt(returned, current, name, link);
  if (wasNamed && (await host.get(CONFIG_MAP, grantName(returned.kind, name), { from: "state" })).object) return true;

  const { grant, object, isBound } = await readGranted(returned, name, "live", context);
  if (grant && !isGrant(grant)) throw nameInUse(SYNC_REASON.nameInUse, link.host, grant);
  if (grant && (isBound || wasNamed || !isGrant(grant, sync.kind))) return true;
  if (grant && (await isStillNamed(sync, returned, grant, context))) return true;
  // A grant from an earlier naming says nothing of an object that was made since.
  if (grant) await target.delete(grant);
  if (!object) await target.create(openGrant(returned.kind, name, wanted as KubeObject));
  return !object;
}

/** A grant that is deleted while its copy still gives the name is opened again. */
export function lostGrantTrigger({ kind }: KindSync): Trigger<Link> {
  const keys = (event: CloudEvent): string[] =>
    isDeletion(event) && !event.shared && isGrant(event.data, kind) ? [keyOf(namerOf(event.data))] : [];
  return { side: "host", ...CONFIG_MAP, linkOnly: true, metadataOnly: true, keys };
}
