import { EVENT, groupOf, isKind, type Kind, type KubeEvent, parseKey } from "../../k8s/mod.ts";
import {
  isClusterScopedNameOf,
  isSyncCopy,
  type Link,
  type LinkConfig,
  reflectedEvent,
  sourceNameOf,
  sourceUidOf,
} from "../../policy/mod.ts";
import { type CloudEvent, isDeletion } from "../../protocol/mod.ts";
import type { LinkContext, Outcome, SyncFunction } from "../contract.ts";
import { recordEvent, untilInvolvedIsKnown } from "../record-event.ts";
import type { KindSync } from "./sync.ts";
import { isVerdictKey, showVerdict, verdictTrigger } from "./verdict.ts";

/** The Events of a copy on the host, and the verdicts on its source → Events on that source. */
export function reflectEvents(sync: KindSync): SyncFunction<Link> {
  const isAboutKind = ({ involvedObject }: KubeEvent): boolean =>
    involvedObject?.kind === sync.kind.kind &&
    groupOf({ apiVersion: "", ...involvedObject } as Kind) === groupOf(sync.kind);
  // The Events of a cluster-scoped object are in the host's own namespace `default`.
  const isAboutClusterScopedCopy = (event: KubeEvent, { tenant }: LinkConfig): boolean => {
    const { namespace, name = "" } = event.involvedObject ?? {};
    return isAboutKind(event) && !namespace && isClusterScopedNameOf(tenant, name);
  };
  return {
    on: [
      { side: "host", ...EVENT, linkOnly: true, where: (event) => isKind(EVENT, event) && isAboutKind(event) },
      { side: "host", ...EVENT, where: (event, link) => isKind(EVENT, event) && isAboutClusterScopedCopy(event, link) },
      verdictTrigger(sync.kind),
    ],
    writes: "tenant",
    uses: [{ ...EVENT, verbs: ["create", "patch"] }],

    keys(event, link) {
      const { data, subject, shared } = event;
      if (isDeletion(event) || !isKind(EVENT, data)) return [];
      return (shared ? isAboutClusterScopedCopy(data, link) : isAboutKind(data)) ? [subject] : [];
    },

    handle: (event, context) => (isVerdictKey(context.key) ? showVerdict(context) : reflectEvent(sync, event, context)),
  };
}

async function reflectEvent({ kind }: KindSync, event: CloudEvent, context: LinkContext): Promise<Outcome> {
  const { key, link, host } = context;
  const { object: onHost } = await host.get(EVENT, parseKey(key));
  if (!onHost) return undefined;
  const { namespace, name = "", uid } = onHost.involvedObject;
  const found = await host.get(kind, { namespace: namespace && onHost.metadata.namespace, name }, { from: "state" });
  const copy = found.object ?? found.last;
  if (!copy || copy.metadata.uid !== uid) return untilInvolvedIsKnown(event, context);
  if (!isSyncCopy(copy, link.tenant)) return undefined;
  const source = { ...kind, ...sourceNameOf(copy), uid: sourceUidOf(copy) };
  return recordEvent(
    reflectedEvent(onHost, source, link, (text) => text.replaceAll(name, source.name)),
    context,
  );
}
