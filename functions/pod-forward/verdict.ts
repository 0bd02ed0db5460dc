import { POD_VERDICT, type Pod, type PodVerdict } from "../../shared/model/mod.ts";
import type { LinkContext } from "../../shared/sdk/mod.ts";

/** A function writes to one side only, so what the pod's owner must learn is emitted. */
export async function tell(
  { metadata: { namespace, name, uid = "" } }: Pod,
  { reason, message }: { reason: string; message: string },
  { host, emit, now }: LinkContext,
  finalAfterMs = Number.POSITIVE_INFINITY,
): Promise<PodVerdict> {
  const { object: before } = await host.get(POD_VERDICT, { namespace, name });
  const since = before?.tenantUid === uid && before.reason === reason ? before.since : now.toISOString();
  const final = now.getTime() - Date.parse(since) >= finalAfterMs || undefined;
  const verdict = { ...POD_VERDICT, metadata: { namespace, name }, tenantUid: uid, reason, message, since, final };
  await emit(verdict);
  return verdict;
}
