import { ApiError, Refusal } from "./errors.ts";
import { REASON } from "./verdicts.ts";

/** The error as something to tell an object's owner. A conflict, an overload or an outage is nothing to tell. */
export function asRefusal(error: unknown, host: string): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (!(error instanceof ApiError) || [401, 409, 429, 502, 503, 504].includes(error.status)) return undefined;
  return new Refusal(REASON.hostRefused, `${host} refused it: ${error.message}`);
}

/** Runs every step, so that one which is refused holds up no other, and then throws the first failure. */
export async function tryEach(steps: Iterable<() => Promise<unknown>>): Promise<void> {
  const failures: unknown[] = [];
  for (const step of steps) await step().catch((error) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}
