// What a host tells a tenant of its storage. Classes and volumes stay at home, since they may name credentials.
import type { KubeObject, NodeSelectorTerm, TopologyTerm } from "../k8s/mod.ts";
import { virtualKind } from "./virtual-objects.ts";

export interface LentClass {
  name: string;
  reclaimPolicy: string;
  allowVolumeExpansion: boolean;
  isDefault: boolean;
  /** Where the class can make volumes, as far as mirrors' labels can say it. Empty: anywhere. */
  topologies: TopologyTerm[];
}

/** From class-lend, under the host's name. It is one object, so that a class is never withdrawn by an absence. */
export interface LentClasses extends KubeObject {
  classes: LentClass[];
}
export const LENT_CLASSES = virtualKind<LentClasses>("LentClasses");

/** From claim-forward, under the tenant claim's name, until that is bound: where its real volume can be mounted. */
export interface VolumeView extends KubeObject {
  hostClaimUid: string;
  /** The volume's node affinity, in mirrors' labels. Empty: anywhere. Unset: those labels cannot say it. */
  terms?: NodeSelectorTerm[];
}
export const VOLUME_VIEW = virtualKind<VolumeView>("VolumeView");

/** The reasons of the Events that podferry gives a claim, besides those that it shares with pods. */
export const CLAIM_REASON = {
  classNotLent: "ClassNotLent",
  ownClass: "ClassNotServed",
  badSource: "DataSourceNotServed",
} as const;
