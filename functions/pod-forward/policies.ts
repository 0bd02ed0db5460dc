// A pod starts only once its namespace's network policies are on the host, and with the labels that isolation goes by.
import { type LinkContext, type Namespace, type Outcome, type Pod, Refusal, tell } from "podferry";
import type { Labels } from "podferry/k8s";
import {
  ANNOTATION,
  carriesPolicies,
  hasPolicies,
  isIsolated,
  openLabelChanges,
  POLICY_RECEIPT,
  POLICY_SET,
  type PolicyReceipt,
  policySettingsOf,
  REASON,
  TIMERS,
} from "podferry/policy";
import { boundAt } from "./bound-at.ts";
import { type Change, together } from "./changes.ts";

/** The host pod as it is to be made, or what it waits for. */
export async function withPolicies(
  hostPod: Pod,
  pod: Pod,
  hostNamespace: Namespace,
  context: LinkContext,
): Promise<{ hostPod: Pod; wait?: Outcome }> {
  const { link, host } = context;
  if (isIsolated(link) && hostPod.spec.hostNetwork) {
    const message = `${link.host} isolates ${link.tenant}'s pods, and no policy holds for one with hostNetwork: take that out of the pod`;
    throw new Refusal(REASON.hostNetwork, message);
  }
  const { object: receipt } = hasPolicies(link)
    ? await host.get(POLICY_RECEIPT, hostNamespace.metadata, { shared: true })
    : {};
  if (hasPolicies(link) && !(await vouchesFor(receipt, hostNamespace, context))) {
    await tellWhy(pod, receipt?.failure, context);
    return { hostPod, wait: { waitingFor: "its namespace's network policies" } };
  }
  // An isolation that has been turned off may still be there, and would shut a pod with no open labels in.
  if (!isIsolated(link) && !hostNamespace.metadata.annotations?.[ANNOTATION.isolated]) return { hostPod };
  const { labels } = hostPod.metadata;
  const all = Object.entries({ ...labels, ...openLabelChanges(labels, receipt?.selectors) });
  const opened = Object.fromEntries(all.filter(([, value]) => value !== null)) as Labels;
  return { hostPod: { ...hostPod, metadata: { ...hostPod.metadata, labels: opened } } };
}

/**
 * The change to a running pod's open labels that its label `changes` call for. Both go in one patch, so that the pod is
 * never open while a policy selects it.
 */
export async function openingChanges(hostPod: Pod, changes: Change[], { link, host }: LinkContext): Promise<Change[]> {
  if (!isIsolated(link)) return [];
  const { object: receipt } = await host.get(
    POLICY_RECEIPT,
    { name: hostPod.metadata.namespace ?? "" },
    { shared: true },
  );
  // policy-copy labels every pod once it has given a receipt.
  if (receipt?.settings !== policySettingsOf(link)) return [];
  const changed = together(changes.filter(({ patch }) => patch.metadata?.labels)).patch.metadata?.labels;
  const after = Object.entries({ ...hostPod.metadata.labels, ...changed }).filter(([, value]) => value !== null);
  const labels = openLabelChanges(Object.fromEntries(after), receipt.selectors);
  return labels ? [{ patch: { metadata: { labels } } }] : [];
}

async function vouchesFor(
  receipt: PolicyReceipt | undefined,
  { metadata: { name, uid } }: Namespace,
  { link, tenant }: LinkContext,
): Promise<boolean> {
  if (!receipt || receipt.failure || receipt.namespaceUid !== uid) return false;
  if (receipt.settings !== policySettingsOf(link)) return false;
  if (!carriesPolicies(link)) return true;
  if (link.cannotWatchPolicies || receipt.version === undefined) return false;
  return (await tenant.get(POLICY_SET, { name })).object?.version === receipt.version;
}

async function tellWhy(pod: Pod, failure: string | undefined, context: LinkContext): Promise<void> {
  const { link, now } = context;
  const cause = link.cannotWatchPolicies ? `podferry cannot watch them in ${link.tenant}` : failure;
  if (!cause && now.getTime() - boundAt(pod) <= TIMERS.dependencyPatienceMs) return;
  const why = cause ?? '"podferry status" says why';
  const message = `the pod waits for its namespace's network policies to be on ${link.host}: ${why}`;
  await tell(pod, { reason: REASON.waitingForPolicies, message }, context);
}
