import type { Taint } from "podferry/k8s";
import { type MirrorRefusals, TAINT } from "podferry/policy";

const AVOID_MS = 5 * 60_000;

/** It only steers, so one pod that fits nowhere closes no node to the others. */
export const PLACEMENT_FAILED: Taint = { key: TAINT.placementFailed, effect: "PreferNoSchedule" };

/** For how much longer the tenant's scheduler should avoid a mirror, or a Job would spend all its retries there. */
export function avoidForMs(refusals: MirrorRefusals | undefined, now: Date): number {
  const sinceMs = now.getTime() - Date.parse(refusals?.placementFailedAt ?? "");
  return Math.abs(sinceMs) < AVOID_MS ? AVOID_MS - sinceMs : 0;
}
