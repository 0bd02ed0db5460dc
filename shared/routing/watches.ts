import type { Consumer } from "../bus/mod.ts";
import type { Config } from "../config/mod.ts";
import { CONFIG_MAP, EVENT, isAmong, type Kind, NAMESPACE, NODE, POD, SECRET, SERVICE, sameKind } from "../k8s/mod.ts";
import type { LinkConfig } from "../policy/mod.ts";
import { isVirtual, LABEL, type Lane, type Side } from "../protocol/mod.ts";
import type { SiteSettings } from "../protocol/operations.ts";
import type { Trigger } from "../sdk/mod.ts";

/** A trigger, with where its function runs. */
export interface Interest extends Trigger {
  perLink: boolean;
  runsOn: Side;
}

/** The cluster's end of one link. */
export interface LinkEnd {
  link: LinkConfig;
  side: Side;
  lane: Lane;
  settings: SiteSettings;
  /** The consumers that the other side may ask for. */
  peerConsumers: Consumer[];
}

/** All that a cluster's bridge is told. It covers every link of the cluster, whichever shard serves it. */
export interface BridgePlan {
  cluster: string;
  ends: LinkEnd[];
  interests: Interest[];
  history: Config["history"];
}

export interface Watch {
  kind: Kind;
  metadataOnly: boolean;
  labelSelector?: string;
  fieldSelector?: string;
  /** Whether objects are kept for the cluster as a tenant; a host alone keeps none of other people's pods. */
  asTenant: boolean;
}

/** Always watched, and always in state. */
export const CORE_KINDS: Kind[] = [NODE, NAMESPACE, POD];

/** A tenant's bridge follows their versions, to tell the links whose pods need them. */
export const NEEDED_KINDS: Kind[] = [CONFIG_MAP, SECRET, SERVICE];

/** One watch for each kind, as narrow as all who need it allow. */
export function watchesOf({ ends, interests }: BridgePlan): Watch[] {
  const asTenant = ends.some(({ side }) => side === "tenant");
  const needs: Omit<Trigger, "side">[] = [
    ...CORE_KINDS,
    ...(asTenant ? NEEDED_KINDS.map((kind) => ({ ...kind, metadataOnly: true })) : []),
    ...interests.filter((interest) => !isVirtual(interest)),
  ];
  const firsts = needs.filter((need, index) => needs.findIndex((other) => sameKind(other, need)) === index);
  return firsts.map(({ apiVersion, kind: name }) => {
    const kind = { apiVersion, kind: name };
    const all = needs.filter((need) => sameKind(need, kind));
    const metadataOnly = sameKind(kind, SECRET) || all.every((need) => need.metadataOnly);
    return { kind, metadataOnly, asTenant, ...(all.every((need) => need.linkOnly) && narrowing(kind)) };
  });
}

function narrowing(kind: Kind): Partial<Watch> {
  if (sameKind(kind, EVENT)) return { fieldSelector: "involvedObject.kind=Pod" };
  return isAmong(NEEDED_KINDS, kind) ? { labelSelector: LABEL.tenant } : {};
}
