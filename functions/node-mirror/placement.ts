import type { Taint } from "podferry/k8s";
import { type MirrorRefusals, TAINT, TIMERS } from "podferry/policy";

/** The effect is only a preference, so one pod that fits nowhere does not close the node to other pods. */
export const PLACEMENT_FAILED: Taint = { key: TAINT.placementFailed, effect: "PreferNoSchedule" };

/**
 * For how much longer the tenant's scheduler should avoid a mirror on which a placement failed. A Job would otherwise
 * spend all its retries there.
 */
export function avoidForMs(refusals: MirrorRefusals | undefined, now: Date): number {
  const sinceMs = now.getTime() - Date.parse(refusals?.placementFailedAt ?? "");
  return Math.abs(sinceMs) < TIMERS.avoidMirrorMs ? TIMERS.avoidMirrorMs - sinceMs : 0;
}
