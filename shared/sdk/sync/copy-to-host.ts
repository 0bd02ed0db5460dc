import { CONFIG_MAP, parseKey } from "../../k8s/mod.ts";
import type { Link } from "../../policy/mod.ts";
import type { SyncFunction, Use } from "../contract.ts";
import { openGrants } from "./keep-grants.ts";
import { reconcileCopy } from "./reconcile-copy.ts";
import { hostCopyTrigger, type KindSync, sourceTrigger } from "./sync.ts";
import { verdictOn } from "./verdict.ts";
import type { CopyState } from "./write-copy.ts";

/** A tenant's objects in the link's namespaces, and its cluster-scoped ones → their copies on the host. */
export function copyToHost(sync: KindSync): SyncFunction<Link> {
  const { kind, plural, returns = [] } = sync;
  return {
    on: [sourceTrigger(sync), hostCopyTrigger(sync)],
    writes: "host",
    uses: [
      { ...kind, plural, verbs: ["list", "create", "patch", "delete"] },
      ...returns.map((returned): Use => ({ ...returned.kind, plural: returned.plural, verbs: ["get"] })),
      ...(returns.length > 0 ? [{ ...CONFIG_MAP, verbs: ["create", "delete"] } satisfies Use] : []),
    ],
    keys: ({ subject }) => [subject],

    async handle(_event, context) {
      const verdict = await verdictOn(kind, parseKey(context.key), context);
      const prepare = (state: CopyState): Promise<void> => openGrants(sync, state, context);
      const outcome = await reconcileCopy(sync, { prepare, onRefusal: verdict.tell }, context);
      await verdict.retract();
      return outcome;
    },
  };
}
