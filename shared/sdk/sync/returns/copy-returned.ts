import { CONFIG_MAP, parseKey } from "../../../k8s/mod.ts";
import { grantName, isGrant, isGrantFor, type Link, sourceUidOf } from "../../../policy/mod.ts";
import type { SyncFunction } from "../../contract.ts";
import { tenantCopyTrigger, tenantCopyUses, warnIn } from "../copy-to-tenant.ts";
import { type Admit, reconcileCopy } from "../reconcile-copy.ts";
import { type KindSync, type Returned, sourceTrigger } from "../sync.ts";
import { fieldsOf } from "../wanted-copy.ts";
import { findNamer, grantTriggers, keysNamedBy } from "./returned.ts";

/** What the host's operator has made for a copy → a copy of that in the tenant. The tenant's half of `returns`. */
export function copyReturned(sync: KindSync, returned: Returned): SyncFunction<Link> {
  const { kind, plural } = returned;
  const back: KindSync = { kind, plural, from: "host", confidential: true, translate: fieldsOf };
  return {
    on: [
      ...grantTriggers(returned),
      { ...tenantCopyTrigger(back), keys: ({ subject }) => [subject] },
      { ...sourceTrigger(sync), keys: (event, link) => keysNamedBy(returned, event, link) },
    ],
    writes: "tenant",
    uses: [...tenantCopyUses(back), { ...sync.kind, plural: sync.plural, verbs: ["list"] }],
    runsFor: returned.runsFor,

    async handle(_event, context) {
      const { key, host } = context;
      const name = parseKey(key);
      // Most of a namespace's objects have no bound grant, and must cost no API server anything.
      const { object: grant } = await host.get(CONFIG_MAP, grantName(kind, name));
      const { object: copy } = await context.tenant.get(kind, name);
      const wasBound = grant !== undefined && sourceUidOf(grant) !== undefined;
      if ((grant && !isGrant(grant, sync.kind)) || !(wasBound || copy)) return undefined;

      // It stays after its source has gone, as it would at home. If the tenant deletes it then, it does not come again.
      const admit: Admit = async (object, hasCopy, options) => {
        const found = await host.get(CONFIG_MAP, grantName(kind, name), options);
        if (found.state === "unknown") return "unknown";
        if (!isGrantFor(object, found.object)) return false;
        return hasCopy || (await findNamer(sync, returned, name, "tenant", context)) !== undefined;
      };
      return reconcileCopy(back, { admit, isReturned: true, onRefusal: warnIn(context) }, context);
    },
  };
}
