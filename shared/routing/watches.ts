import {
  CONFIG_MAP,
  EVENT,
  isAmong,
  type Kind,
  type KubeObject,
  NAMESPACE,
  NODE,
  POD,
  SECRET,
  SERVICE,
  sameKind,
} from "../k8s/mod.ts";
import { ownerOf } from "../policy/mod.ts";
import { isVirtual, kindToken, LABEL } from "../protocol/mod.ts";
import type { Trigger } from "../sdk/mod.ts";
import { indexSourcesOf, wholeSourcesOf } from "./indexes.ts";
import { CORE_KINDS, hasSide, type RoutingTable } from "./table.ts";
import { isMetadataOnly } from "./triggers.ts";

/** What a bridge asks its cluster for, of one kind. */
export interface Watch {
  kind: Kind;
  metadataOnly: boolean;
  labelSelector?: string;
  fieldSelector?: string;
  /**
   * Whether the bridge also stores objects that no link gets now. In a cluster that is only a host, it stores no pods
   * or Events of the host's own.
   */
  keepsAll: boolean;
}

/** Routes depend on these, so nothing else is listed before they are. */
export const ROUTING_KINDS: Kind[] = [NODE, NAMESPACE];

/** One watch for each kind, as narrow as all who need it allow. */
export function watchesOf(table: RoutingTable): Watch[] {
  const wanted: Trigger[] = [
    ...[...CORE_KINDS, ...wholeSourcesOf(table)].map((kind): Trigger => ({ side: "tenant", ...kind })),
    ...indexSourcesOf(table).map((kind): Trigger => ({ side: "tenant", ...kind, metadataOnly: true })),
    ...table.linkLanes.flatMap(({ triggers }) => triggers.filter((trigger) => !isVirtual(trigger))),
  ];
  const byKind = new Map<string, Trigger[]>();
  for (const trigger of wanted) byKind.set(kindToken(trigger), [...(byKind.get(kindToken(trigger)) ?? []), trigger]);
  return [...byKind.values()].map((triggers) => watchFor(triggers, table));
}

function watchFor(triggers: Trigger[], table: RoutingTable): Watch {
  const { apiVersion, kind: name } = triggers[0] as Trigger;
  const kind = { apiVersion, kind: name };
  const wantsAllEvents = triggers.some(({ linkOnly, where }) => !linkOnly && !where);
  return {
    kind,
    metadataOnly: sameKind(kind, SECRET) || triggers.every(isMetadataOnly),
    keepsAll: sameKind(kind, POD) ? hasSide(table, "tenant") : !sameKind(kind, EVENT) || wantsAllEvents,
    ...(triggers.every(isNarrow) && narrowing(kind, triggers)),
  };
}

/** Such a trigger asks only for what podferry has labelled or, of Events, only for those about pods. */
export function isNarrow({ linkOnly, where, system }: Trigger): boolean {
  return system === true || (linkOnly === true && !where);
}

function narrowing(kind: Kind, triggers: Trigger[]): Partial<Watch> {
  if (sameKind(kind, EVENT)) return { fieldSelector: "involvedObject.kind=Pod" };
  const isLabelled = isAmong([CONFIG_MAP, SECRET, SERVICE], kind) || triggers.every(({ system }) => system);
  return isLabelled ? { labelSelector: LABEL.tenant } : {};
}

/** The lists that are tried before this one, so that a new pod does not reach its host ahead of its changed ConfigMap. */
export function listedAfter({ kind }: Watch, table: RoutingTable): Kind[] {
  return sameKind(kind, POD) ? [...indexSourcesOf(table), ...wholeSourcesOf(table)] : [];
}

/** Whether an object that has no route now may get one when the links change, so that it is worth its memory. */
export function mayGetRoute(object: KubeObject, { keepsAll }: Watch): boolean {
  if (keepsAll) return true;
  return sameKind(POD, object) ? ownerOf(object) !== undefined : /-[0-9a-f]{6}$/.test(object.metadata.namespace ?? "");
}
