// The writes of a token Secret.
import { hasStatus, LABEL, type LinkContext, type ObjectName, POD, SECRET, type Secret } from "podferry";
import { type IssuedToken, isDiscarded, tokenSecretName } from "podferry/policy";
import { renewalLabel } from "./renewal.ts";

export function emptySecret({ namespace, name }: ObjectName, tenantUid: string): Secret {
  const labels = { [LABEL.tenantUid]: tenantUid };
  return { ...SECRET, metadata: { namespace, name: tokenSecretName(tenantUid), generateName: name, labels } };
}

export async function store(
  tokens: Record<string, IssuedToken>,
  secret: Secret,
  { target, now }: LinkContext,
): Promise<void> {
  const { metadata } = secret;
  const labels = { ...metadata.labels, ...renewalLabel(Object.values(tokens), now) };
  const data = Object.fromEntries(Object.entries(tokens).map(([key, { token }]) => [key, btoa(token)]));
  if (metadata.resourceVersion) await target.patch(secret, { metadata: { labels }, data });
  else await target.create({ ...secret, metadata: { ...metadata, labels }, data });
}

export async function discard(secret: Secret, { target }: LinkContext): Promise<void> {
  const { ownerReferences, generateName: name, labels } = secret.metadata;
  // A Secret of the first release has its host pod as its owner, and goes with that.
  if (isDiscarded(secret) || ownerReferences?.length) return;
  try {
    await target.delete(secret);
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    // The first release's RBAC for this function has no `delete`. The Secret is given an owner that does not exist
    // instead, so that the garbage collector removes it.
    await target.patch(secret, { metadata: { ownerReferences: [{ ...POD, name, uid: labels?.[LABEL.tenantUid] }] } });
  }
}
