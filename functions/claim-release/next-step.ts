import type { PersistentVolume, VolumeClaim } from "podferry/k8s";
import { isHandedBack, mayBeSecondStandIn, mayHoldData, ordersDeletion, records } from "podferry/policy";

export type Step = "obey the order" | "remove it empty" | "keep";

/**
 * What becomes of a host claim. Data goes only on a positive order, and never for an absence.
 *
 * | its stand-in                 | the tenant's claim | it may hold data | step                |
 * | ---------------------------- | ------------------ | ---------------- | ------------------- |
 * | perhaps a second one         | any                | any              | keep                |
 * | Released, with policy Delete | any                | any              | obey the order      |
 * | any other                    | any                | any              | keep                |
 * | none                         | awaits it          | any              | keep                |
 * | none                         | does not           | yes              | keep, as an orphan  |
 * | none                         | does not           | no               | remove it empty     |
 */
export function nextStep(hostClaim: VolumeClaim, standIn: PersistentVolume | undefined, isAwaited: boolean): Step {
  if (standIn && records(standIn, hostClaim)) {
    return ordersDeletion(standIn) && !mayBeSecondStandIn(standIn, hostClaim) ? "obey the order" : "keep";
  }
  // A provisioner that hands a claim back has made no volume for it, not even a clone's.
  const isEmpty = !mayHoldData(hostClaim) || isHandedBack(hostClaim);
  return isEmpty && !isAwaited ? "remove it empty" : "keep";
}
