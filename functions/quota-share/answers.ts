// Decides which of the writes that wait for quota are granted, and which are denied. It is pure.
import { isEnforced, type Quota, type QuotaNeed, TIMERS } from "podferry/policy";
import { type Amounts, amountsOf } from "./amounts.ts";
import { type Answer, ageOf } from "./needs.ts";
import type { Surveyed } from "./survey.ts";

/** Whether the need was granted or taken up a moment ago, so that its write may be under way. */
export function isPromised({ answer, answeredAt, takenAt }: QuotaNeed, now: Date): boolean {
  return answer === "granted" && ageOf(takenAt ?? answeredAt, now) < TIMERS.quotaRecheckMs;
}

/**
 * Denies what the quota has no room for, and grants what the host would admit now. The rest wait for shares to move.
 * `lacking` is the plan's, for each need.
 */
export function answersTo(
  needs: QuotaNeed[],
  lacking: string[][],
  holders: Surveyed[],
  { quota, now }: { quota: Quota; now: Date },
): Map<QuotaNeed, Answer | undefined> {
  const hasPromises = needs.some((need) => isPromised(need, now));
  const spare = new Map(holders.map((holder) => [holder.name, spareOf(holder, quota)]));
  // Room may be about to come free, or be counted twice: as a grant, and as the pod that was made with it.
  const isTooEarly = ({ answer, inherits, askedAt }: QuotaNeed): boolean =>
    !answer && (inherits === true || hasPromises) && ageOf(askedAt, now) < 2 * TIMERS.quotaRecheckMs;
  const answerTo = (need: QuotaNeed, short: string[]): Answer | undefined => {
    if (short.length > 0) return isTooEarly(need) ? undefined : { answer: "denied", lacking: short };
    const left = spare.get(need.object.namespace);
    const asked = Object.entries(amountsOf(quota, need.requested)).filter(([, amount]) => amount > 0n);
    if (!left || asked.some(([resource, amount]) => amount > (left[resource] ?? 0n))) return undefined;
    for (const [resource, amount] of asked) left[resource] = (left[resource] ?? 0n) - amount;
    return { answer: "granted" };
  };
  return new Map(needs.map((need, index) => [need, answerTo(need, lacking[index] ?? [])]));
}

/** What the host would still admit in the namespace. Unset while its share is on the move. */
function spareOf({ resourceQuota, isNew, isFrozen, share, used }: Surveyed, quota: Quota): Amounts | undefined {
  if (!resourceQuota || isNew || isFrozen || !isEnforced(resourceQuota)) return undefined;
  return Object.fromEntries(Object.keys(quota).map((each) => [each, (share[each] ?? 0n) - (used[each] ?? 0n)]));
}
