// The two pods' generations differ, since each also changes by itself. The host pod's record links them.

import { isTerminating, type Pod } from "podferry";
import { GENERATION_FIELD, lastWritten } from "podferry/policy";

/**
 * Translates an `observedGeneration` of the host pod to the tenant pod's. `own` is the tenant pod's current value of
 * the same field.
 */
export type Translator = (onHost: number | undefined, own: number | undefined) => number | undefined;

export function generationTranslator(tenantPod: Pod, hostPod: Pod): Translator {
  const carried = carriedGeneration(tenantPod, hostPod);
  return (onHost, own) => {
    const isObserved = onHost !== undefined && onHost >= (hostPod.metadata.generation ?? 0);
    return isObserved && carried > (own ?? 0) ? carried : own;
  };
}

/** The tenant pod's generation that the host pod's spec stands for, or zero if that is not known. */
function carriedGeneration(tenantPod: Pod, hostPod: Pod): number {
  const { generation = 0 } = tenantPod.metadata;
  // The first release recorded none, which leaves no doubt only for a pod that has never changed.
  const recorded = Number(lastWritten(hostPod)[GENERATION_FIELD] ?? (generation === 1 ? 1 : 0)) || 0;
  // A deletion raises a pod's generation by one, and is not recorded.
  const isDeleted = isTerminating(tenantPod) && isTerminating(hostPod) && recorded === generation - 1;
  return isDeleted ? generation : Math.min(recorded, generation);
}
