import { type LinkContext, Refusal } from "podferry";
import { PERSISTENT_VOLUME, VOLUME_CLAIM, type VolumeClaim } from "podferry/k8s";
import { CLAIM_REASON, recordedIn, whyLost } from "podferry/policy";

const FIX = "a claim can be cloned only from a claim of its own namespace whose volume is on the same host";

/** The host claim that a clone is to be copied from. It throws for any other source, so no empty volume passes for it. */
export async function hostDataSource(
  { metadata: { namespace }, spec = {} }: VolumeClaim,
  { link, tenant, host }: LinkContext,
): Promise<{ kind: string; name: string } | undefined> {
  const source = spec.dataSourceRef ?? spec.dataSource;
  if (!source) return undefined;
  const { apiGroup, kind, name } = source;
  const refusal = (why: string, fix = FIX): Refusal =>
    new Refusal(CLAIM_REASON.badSource, `its data source, ${kind} ${name}, ${why}: ${fix}`);
  if (apiGroup || kind !== VOLUME_CLAIM.kind) throw refusal("is of a kind that podferry does not carry");
  if ((spec.dataSourceRef?.namespace ?? namespace) !== namespace) throw refusal("is in another namespace");

  const { object: original } = await tenant.get(VOLUME_CLAIM, { namespace, name });
  if (!original) throw refusal("is not found");
  if (!original.spec?.volumeName) throw refusal("is not bound yet", "run a pod on that claim first");
  const { object: standIn } = await tenant.get(PERSISTENT_VOLUME, { name: original.spec.volumeName });
  const record = standIn && recordedIn(standIn);
  const isBoundToIt = standIn?.spec?.claimRef?.uid === original.metadata.uid;
  if (!record || !isBoundToIt || record.namespace !== namespace) throw refusal(`has no volume on ${link.host}`);
  const { object: hostClaim } = await host.get(VOLUME_CLAIM, record);
  if (whyLost(standIn, hostClaim, link.host)) throw refusal(`has lost its volume on ${link.host}`);
  return { kind, name: record.name };
}
