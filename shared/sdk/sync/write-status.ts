import { exactPatch, hasStatus } from "../../k8s/mod.ts";
import { TIMERS } from "../../policy/mod.ts";
import type { CloudEvent } from "../../protocol/mod.ts";
import type { LinkContext, Outcome } from "../contract.ts";
import type { SyncedObject } from "./sync.ts";

/** Whether the event is so recent that the status is not corrected yet, in case a controller is still writing it. */
export function isJustChanged({ time }: CloudEvent, { now }: LinkContext): boolean {
  return now.getTime() - Date.parse(time) < TIMERS.statusPatienceMs;
}

/** Makes this the status of a tenant's object, through its status subresource if it has one. */
export async function writeStatus(
  object: SyncedObject,
  status: object,
  isHeldBack: boolean,
  context: LinkContext,
): Promise<Outcome> {
  const { link, target } = context;
  const patch = exactPatch(object.status, status);
  if (!patch) return;
  if (isHeldBack)
    return { waitingFor: `its status to stop changing in ${link.tenant}: does a controller there write it too?` };
  try {
    await target.patch(object, { status: patch }, { subresource: "status" });
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
    // Without the subresource, a write of the status raises the generation. A difference in `observedGeneration` alone
    // is therefore not written, or each write would cause the next.
    const withoutGenerations = (each: object | undefined): object => withObservedGenerations(each ?? {}, () => 1);
    if (exactPatch(withoutGenerations(object.status), withoutGenerations(status)))
      await target.patch(object, { status: patch });
  }
}

/** A status with each `observedGeneration` in it changed, those of conditions too. One that becomes 0 is left out. */
export function withObservedGenerations(status: object, change: (observed: number) => number): object {
  const replace = (key: string, value: unknown): unknown =>
    key === "observedGeneration" && typeof value === "number" ? Math.max(0, change(value)) || undefined : value;
  return JSON.parse(JSON.stringify(status, replace));
}
