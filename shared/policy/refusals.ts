import { ApiError } from "../k8s/mod.ts";
import { REASON, Refusal } from "../protocol/mod.ts";

/**
 * The error as something to tell an object's owner. A conflict, an overload or an outage is nothing to tell. A 500 is
 * told, since it may well last, but only `isLasting` says whether the host has decided anything.
 */
export function asRefusal(error: unknown, host: string): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (!(error instanceof ApiError) || [401, 409, 429, 502, 503, 504].includes(error.status)) return undefined;
  return new Refusal(REASON.hostRefused, `${host} refused it: ${error.message}`);
}

/** Whether the same request would meet the same answer. A timeout, or a webhook that cannot be reached, may pass. */
export function isLasting(error: unknown): boolean {
  if (!(error instanceof ApiError)) return error instanceof Refusal;
  // A webhook chooses the status of its denial, and a cluster that has no Service address left answers 500.
  if (error.status >= 500) return /denied the request|range is full/.test(error.message);
  return ![401, 408, 409, 429].includes(error.status);
}

/** Runs every step, so that one which is refused holds up no other, and then throws the first failure. */
export async function tryEach(steps: Iterable<() => Promise<unknown>>): Promise<void> {
  const failures: unknown[] = [];
  for (const step of steps) await step().catch((error) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}
