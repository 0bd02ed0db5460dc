import type { KubeObject, ObjectName } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import { isSyncCopy, ownerOf, sourceNameOf, whyNotSynced } from "../../../shared/policy/mod.ts";
import { LABEL, type Side } from "../../../shared/protocol/mod.ts";
import type { DiscoveryOptions } from "./deletable-kinds.ts";
import { type Found, findLabelled } from "./find-labelled.ts";

/** A copy that a sync has made. */
export interface SyncedCopy {
  object: KubeObject;
  link: string;
  /** The side that has its source. */
  from: Side;
  /** In the tenant's names. */
  source: ObjectName;
}

/** All that says that it is from another cluster: copies, definitions, and what operators have passed the label on to. */
export function findSynced(cluster: KubeClient, options: DiscoveryOptions): Promise<Found> {
  return findLabelled(cluster, LABEL.syncedFrom, ({ kind }) => !whyNotSynced(kind), options);
}

/**
 * What an object of this cluster is the copy of, if it is one. Two clusters that lend to each other have copies from
 * the same peer for two links, and only those on a host have the tenant's label.
 */
export function asSyncedCopy(object: KubeObject, cluster: string): SyncedCopy | undefined {
  const { labels = {} } = object.metadata;
  const peer = labels[LABEL.syncedFrom];
  if (!peer || !isSyncCopy(object)) return undefined;
  const source = sourceNameOf(object);
  if (labels[LABEL.tenant] !== peer) return { object, link: `${cluster}:${peer}`, from: "host", source };
  const namespace = ownerOf(object)?.namespace;
  return { object, link: `${peer}:${cluster}`, from: "tenant", source: { ...source, namespace } };
}
