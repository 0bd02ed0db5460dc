import { EVENT, type KubeObject } from "../../k8s/mod.ts";
import { involved, isSyncCopy, type Link, type LinkConfig, refusalEvent } from "../../policy/mod.ts";
import { clusterOf } from "../../protocol/mod.ts";
import type { LinkContext, SyncFunction, Trigger, Use } from "../contract.ts";
import { recordEvent } from "../record-event.ts";
import { type CopyHooks, reconcileCopy } from "./reconcile-copy.ts";
import { isConfidential, type KindSync, selects, sourceTrigger } from "./sync.ts";
import { isJustChanged } from "./write-status.ts";

/** A host's cluster-scoped objects, and those in the tenant's own host namespaces → their copies in the tenant. */
export function copyToTenant(sync: KindSync): SyncFunction<Link> {
  const isHostWide = (object: KubeObject, link: LinkConfig): boolean =>
    !object.metadata.namespace && selects(sync, object, link);
  return {
    on: [
      { ...sourceTrigger(sync), linkOnly: true },
      { ...sourceTrigger(sync), where: isHostWide },
      tenantCopyTrigger(sync),
    ],
    writes: "tenant",
    uses: [...tenantCopyUses(sync), { ...sync.kind, subresource: "status", verbs: ["patch"] }],
    keys: ({ data, subject, shared, source }, link) => {
      const isInHostsOwnNamespace = shared && data.metadata.namespace && source === `/clusters/${link.host}`;
      return isInHostsOwnNamespace ? [] : [subject];
    },
    handle(event, context) {
      const isCopyJustChanged = clusterOf(event) === context.link.tenant && isJustChanged(event, context);
      return reconcileCopy(sync, { isCopyJustChanged, onRefusal: warnIn(context) }, context);
    },
  };
}

/** The host is told of its own objects' copies, and of nothing else of that kind. */
export function tenantCopyTrigger(sync: KindSync): Trigger<Link> {
  const where = (object: KubeObject, { host }: LinkConfig): boolean => isSyncCopy(object, host);
  return { side: "tenant", ...sync.kind, metadataOnly: isConfidential(sync), where };
}

export function tenantCopyUses({ kind, plural }: KindSync): Use[] {
  return [
    { ...kind, plural, verbs: ["create", "patch", "delete"] },
    { ...EVENT, verbs: ["create", "patch"] },
  ];
}

export function warnIn(context: LinkContext): CopyHooks["onRefusal"] {
  return (refusal, about) => recordEvent(refusalEvent(involved(about), refusal, context.now), context);
}
