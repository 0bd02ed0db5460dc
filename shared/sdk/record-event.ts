import { EVENT, hasStatus, type KubeEvent, mergePatch } from "../k8s/mod.ts";
import { TIMERS } from "../policy/mod.ts";
import type { CloudEvent } from "../protocol/mod.ts";
import type { Context, Outcome } from "./contract.ts";

/**
 * Makes an Event in the tenant, or brings its count and message up to date. It needs `create` and `patch` on Events.
 * With `once`, an Event that is there already stays as it is. With `isNew`, which saves a request, it is not sought first.
 */
export async function recordEvent(
  wanted: KubeEvent,
  { tenant, target }: Context,
  { once = false, isNew = false } = {},
): Promise<void> {
  if (isNew && occurrencesOf(wanted) === 1) {
    return target.create(wanted).catch((error) => (hasStatus(error, 409) ? undefined : unlessNamespaceIsEnding(error)));
  }
  const { object: current } = await tenant.get(EVENT, wanted.metadata, { from: "live" });
  if (!current) return target.create(wanted).catch(unlessNamespaceIsEnding);
  if (once || occurrencesOf(wanted) < occurrencesOf(current)) return;
  const patch = mergePatch(progressOf(current), progressOf(wanted));
  if (patch) await target.patch(current, patch);
}

/** The outcome for a host's Event whose object is not in state: wait while the Event is new, and then give it up. */
export function untilInvolvedIsKnown({ time }: CloudEvent, { now }: Context): Outcome {
  return now.getTime() - Date.parse(time) < TIMERS.eventHeadStartMs
    ? { waitingFor: "the object that the Event is about" }
    : undefined;
}

function progressOf({ count, series, message, lastTimestamp }: KubeEvent): object {
  return { count, series, message, lastTimestamp };
}

function occurrencesOf({ count, series }: KubeEvent): number {
  return series?.count ?? count ?? 1;
}

/** A namespace that is being deleted takes no new Event, such as those of its pods' ends. */
function unlessNamespaceIsEnding(error: unknown): void {
  if (!hasStatus(error, 403) || !error.message.includes("is being terminated")) throw error;
}
