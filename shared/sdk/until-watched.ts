import type { Kind, ObjectName } from "../k8s/mod.ts";
import { TIMERS } from "../policy/mod.ts";
import type { Outcome, Reader } from "./contract.ts";

/**
 * The outcome for a call that leaves these objects in place. One that comes and goes within a gap of the watch leaves
 * no event, so the key is looked at again until the bus has them all.
 */
export async function untilWatched(side: Reader, kind: Kind, names: ObjectName[]): Promise<Outcome> {
  if (names.length === 0) return undefined;
  const again = { againInMs: TIMERS.unwatchedRecheckMs };
  // Before the list is complete, a read would be `unknown`, and the runtime would retry much sooner than this timer.
  if (!(await side.remembersSince(kind))) return again;
  const found = await Promise.all(names.map((name) => side.get(kind, name, { from: "state" })));
  return found.every(({ object }) => object) ? undefined : again;
}
