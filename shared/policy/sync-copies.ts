// How a sync's copies are named and marked. These are stored formats.
//
//   isCopyForPods     config-copy and service-copy keep it while pods need it
//   isSyncCopy        a sync keeps it while its source is selected
//   isMadeByPodferry  either of those, a grant, a pod's token Secret, or an Ingress's certificate
//
// A tenant's ConfigMap or Secret may be wanted both ways, and has one copy. That is the sync's while the sync selects
// it, and config-copy's before and after. It changes hands by its labels alone, so that no pod ever misses it.

import {
  EVENT,
  groupOf,
  isAmong,
  type Kind,
  type KubeObject,
  type Labels,
  matchesSelector,
  NAMESPACE,
  NODE,
  type ObjectName,
  POD,
  SERVICE,
  sameKind,
} from "../k8s/mod.ts";
import { ANNOTATION, digest, isVirtual, LABEL, type Side } from "../protocol/mod.ts";
import type { LinkConfig, SyncEntry } from "./link.ts";
import { isCopyForPods } from "./ownership.ts";

const HASH_LENGTH = 6;
const LONGEST_NAME = 253;

/** A tenant's cluster-scoped object has this name on a host. The hash keeps `a`'s `b-c` apart from `a-b`'s `c`. */
export function clusterScopedName(tenant: string, name: string): string {
  const readable = `${tenant}-${name}`.slice(0, LONGEST_NAME - HASH_LENGTH - 1).replace(/\.$/, "");
  return `${readable}-${digest(`${tenant}/${name}`, HASH_LENGTH)}`;
}

/** Whether a host's cluster-scoped name is one of this tenant's. It does not recognise one that was cut short. */
export function isClusterScopedNameOf(tenant: string, onHost: string): boolean {
  return onHost === clusterScopedName(tenant, onHost.slice(tenant.length + 1, -HASH_LENGTH - 1));
}

/** The labels of the copy, called `name`, of a source in the cluster `from`. */
export function syncLabels(source: KubeObject, name: string, from: string): Labels {
  return {
    [LABEL.syncedFrom]: from,
    [LABEL.copyId]: copyIdOf(source, name),
    [LABEL.sourceUid]: source.metadata.uid ?? "",
  };
}

/** Whether a sync made the object, as a copy of one in the cluster `from` if that is given. */
export function isSyncCopy(object: KubeObject, from?: string): boolean {
  const { labels = {}, name } = object.metadata;
  const isFromThere = from === undefined || labels[LABEL.syncedFrom] === from;
  return LABEL.copyId in labels && isFromThere && labels[LABEL.copyId] === copyIdOf(object, name);
}

export function sourceUidOf({ metadata }: KubeObject): string | undefined {
  return metadata.labels?.[LABEL.sourceUid];
}

/** Where a copy's source is. */
export function sourceNameOf({ metadata: { namespace, name, annotations } }: KubeObject): ObjectName {
  return { namespace, name: (!namespace && annotations?.[ANNOTATION.sourceName]) || name };
}

/** A sync takes none of these as a source. Between clusters that lend to each other, copies would go round for ever. */
export function isMadeByPodferry(object: KubeObject): boolean {
  const { labels = {} } = object.metadata;
  const hasOwnMark = [LABEL.grant, LABEL.renewAt, LABEL.certificateOf].some((label) => label in labels);
  return isSyncCopy(object) || isCopyForPods(object) || hasOwnMark;
}

/** Whether an entry of the link's `sync` selects the object. */
export function isListedFor(link: LinkConfig, from: Side, object: KubeObject): boolean {
  const entry = syncEntryOf(link, from, object);
  return entry !== undefined && matchesSelector(entry.selector ?? [], object.metadata.labels);
}

export function syncEntryOf({ sync }: LinkConfig, from: Side, kind: Kind): SyncEntry | undefined {
  return sync?.find((entry) => entry.from === from && sameKind(entry, kind));
}

function copyIdOf({ kind }: Kind, name: string): string {
  return digest(`${kind}/${name}`, 16);
}

/** Why no sync may carry all the objects of a kind, if none may. */
export function whyNotSynced(kind: Kind): string | undefined {
  const isOurs =
    isVirtual(kind) || isAmong([POD, NODE, NAMESPACE, SERVICE, EVENT], kind) || groupOf(kind) === "events.k8s.io";
  if (!isOurs) return undefined;
  return `podferry carries ${kind.kind} objects by rules of its own, so they cannot be synced: leave that kind out`;
}

/** The patch by which a sync's copy becomes one for pods. */
export const AS_COPY_FOR_PODS = {
  metadata: {
    labels: { [LABEL.copy]: "true", [LABEL.syncedFrom]: null, [LABEL.copyId]: null, [LABEL.sourceUid]: null },
  },
};

/** Whether some host's `returns` has brought the object to a tenant. */
export function isReturned(object: KubeObject): boolean {
  return isSyncCopy(object) && object.metadata.labels?.[LABEL.returned] !== undefined;
}
