import { type KubeObject, UnknownKindError } from "../../k8s/mod.ts";
import { asRefusal, isSyncCopy } from "../../policy/mod.ts";
import { LABEL, Refusal, SYNC_REASON } from "../../protocol/mod.ts";

/** The error as something to tell an object's owner. A conflict, an overload or an outage is nothing to tell. */
export function refusalOf(error: unknown, cluster: string): Refusal | undefined {
  if (error instanceof UnknownKindError) return new Refusal(SYNC_REASON.kindNotServed, error.message);
  if (error instanceof Refusal) return error;
  const refusal = asRefusal(error, cluster);
  return refusal && new Refusal(SYNC_REASON.refused, refusal.message);
}

/** For a name that is held by something which the sync did not make. */
export function nameInUse(reason: string, cluster: string, holder: KubeObject): Refusal {
  const { kind, metadata } = holder;
  const origin = isSyncCopy(holder) ? `is a copy from ${metadata.labels?.[LABEL.syncedFrom]}` : "podferry did not make";
  return new Refusal(reason, `${cluster} has a ${kind} ${metadata.name} that ${origin}`);
}
