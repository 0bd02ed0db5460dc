import { CONFIG_MAP, isAmong, type KubeObject, parseKey } from "../../k8s/mod.ts";
import { AS_COPY_FOR_PODS, CONFIG_KINDS, type ConfigKind, type Link, referenceName } from "../../policy/mod.ts";
import { REFERENCE, type Refusal } from "../../protocol/mod.ts";
import type { LinkContext, SyncFunction, Use } from "../contract.ts";
import { reconcileCopy } from "./reconcile-copy.ts";
import { lostGrantTrigger, openGrants } from "./returns/open-grants.ts";
import { hostCopyTrigger, type KindSync, sourceTrigger } from "./sync.ts";
import { verdictOn } from "./verdict.ts";
import type { CopyState } from "./write-copy.ts";

/** A tenant's objects in the link's namespaces, and its cluster-scoped ones → their copies on the host. */
export function copyToHost(sync: KindSync): SyncFunction<Link> {
  const { kind, plural, returns = [], guard, attachments } = sync;
  return {
    on: [
      sourceTrigger(sync),
      hostCopyTrigger(sync),
      ...(returns.length > 0 ? [lostGrantTrigger(sync)] : []),
      ...(attachments?.on ?? []),
      // The guard reads these from state. They wake its own part, whose deletion of a copy wakes this function.
      ...(guard?.on ?? []).map((trigger) => ({ ...trigger, keys: () => [] })),
    ],
    writes: "host",
    uses: [
      { ...kind, plural, verbs: ["list", "create", "patch", "delete"] },
      ...returns.map((returned): Use => ({ ...returned.kind, plural: returned.plural, verbs: ["get"] })),
      ...(returns.length > 0 ? [{ ...CONFIG_MAP, verbs: ["create", "delete"] } satisfies Use] : []),
      ...(guard?.uses ?? []),
      ...(attachments?.uses ?? []),
    ],
    keys: ({ subject }) => [subject],

    async handle(_event, context) {
      const verdict = await verdictOn(kind, parseKey(context.key), context);
      const prepare = (state: CopyState) => openGrants(sync, state, context);
      const handOver = (copy: KubeObject) => handOverToPods(copy, context);
      const onDone = (source: KubeObject | undefined, leftOut: Refusal | undefined): Promise<void> => {
        const warning = leftOut ?? (source && sync.warning?.(source, { link: context.link }));
        return source && warning ? verdict.emit(warning, source) : verdict.retract();
      };
      return reconcileCopy(sync, { prepare, handOver, onRefusal: verdict.emit, onDone }, context);
    },
  };
}

/** While pods name a ConfigMap or Secret, its copy is not deleted, but handed over to config-copy. */
async function handOverToPods(copy: KubeObject, { tenant, target }: LinkContext): Promise<boolean> {
  if (!isAmong(Object.values(CONFIG_KINDS), copy)) return false;
  const { namespace, name } = copy.metadata;
  const { state } = await tenant.get(REFERENCE, {
    namespace,
    name: referenceName({ kind: copy.kind as ConfigKind, name }),
  });
  if (state === "deleted") return false;
  await target.patch(copy, AS_COPY_FOR_PODS);
  return true;
}
