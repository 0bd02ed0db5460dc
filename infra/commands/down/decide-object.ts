import { DEFINITION, type KubeObject, POD, sameKind, VOLUME_CLAIM } from "../../../shared/k8s/mod.ts";
import type { PlanItem } from "./plan-item.ts";

export type Decision = Omit<PlanItem, "cluster">;

/** Deleting one of these may delete data. */
const DATA_KINDS = [VOLUME_CLAIM.kind, "PersistentVolume", "VolumeSnapshot", "VolumeSnapshotContent"];
export const WITH_DATA = "with its data";
export const KEEPS_DATA = "it stays: data goes only with --volumes";

/** Whether an object that podferry made goes or stays. `claims` are the volume claims of its namespace. */
export function decideObject(object: KubeObject, claims: KubeObject[], volumes: boolean): Decision {
  if (sameKind(DEFINITION, object)) {
    return { object, stays: true, note: "it stays: deleting it would delete every object of its kind" };
  }
  // Kubernetes deletes a claim with its owner. A pod's own claim is ephemeral, and is meant to end with it.
  const owners = sameKind(POD, object) ? [] : claims.flatMap(({ metadata }) => metadata.ownerReferences ?? []);
  const holdsData = DATA_KINDS.includes(object.kind) || owners.some(({ uid }) => uid === object.metadata.uid);
  if (!holdsData) return { object };
  return volumes ? { object, note: WITH_DATA } : { object, stays: true, note: KEEPS_DATA };
}
