import type { Pod } from "../k8s/mod.ts";
import { boundedMessage, POD_VERDICT, type PodVerdict } from "../protocol/mod.ts";
import type { LinkContext } from "./contract.ts";

/**
 * Tells a tenant pod's owner what holds it up. A function on the host cannot write to the tenant, so this emits a
 * verdict, which becomes the pod's `status.reason` and an Event. Once the same reason has held for `finalAfterMs`, the
 * verdict is marked final.
 *
 * @example
 * await tell(pod, { reason: REASON.waitingForCopy, message: "the pod waits for its Widget" }, context);
 */
export async function tell(
  { metadata: { namespace, name, uid = "" } }: Pod,
  cause: Pick<PodVerdict, "reason" | "message" | "refusedContainers">,
  { host, emit, now }: LinkContext,
  finalAfterMs = Number.POSITIVE_INFINITY,
): Promise<PodVerdict> {
  const { reason } = cause;
  const refusedContainers = cause.refusedContainers?.map((each) => ({
    ...each,
    message: boundedMessage(each.message),
  }));
  const { object: before } = await host.get(POD_VERDICT, { namespace, name });
  const since = before?.tenantUid === uid && before.reason === reason ? before.since : now.toISOString();
  const final = now.getTime() - Date.parse(since) >= finalAfterMs || undefined;
  const verdict = {
    ...POD_VERDICT,
    metadata: { namespace, name },
    tenantUid: uid,
    reason,
    message: boundedMessage(cause.message),
    since,
    final,
    ...(refusedContainers?.length ? { refusedContainers } : {}),
  };
  await emit(verdict);
  return verdict;
}
