// What the host has: the tenant's namespaces, each with its ResourceQuota and its entry in the ledger.
import { type ConfigMap, isFinished, LABEL, type LinkContext, NAMESPACE, POD, type Pod } from "podferry";
import { addResources, RESOURCE_QUOTA, type ResourceQuota } from "podferry/k8s";
import {
  ANNOTATION,
  isShare,
  type Quota,
  quotaDigest,
  quotaUseOf,
  SHARE_COMPONENT,
  SHARE_NAME,
  sameAmounts,
} from "podferry/policy";
import { amountsOf, quantitiesOf } from "./amounts.ts";
import { type Entry, entryOf } from "./ledger.ts";
import type { Holder } from "./plan.ts";

export interface Surveyed extends Holder {
  resourceQuota?: ResourceQuota;
}

export interface Survey {
  holders: Surveyed[];
  /** The host has counted what each namespace uses. Until then nobody knows what is free. */
  isCounted: boolean;
  /** A namespace that is being deleted still has pods. No event tells when that ends. */
  hasLeaver: boolean;
  /** Why some ResourceQuotas could not be made. */
  failures: unknown[];
}

/** It also makes the ResourceQuotas that are missing, with a share of nothing, so that the host begins to count. */
export async function survey(quota: Quota, ledger: ConfigMap | undefined, context: LinkContext): Promise<Survey> {
  const { host } = context;
  const namespaces = await host.list(NAMESPACE);
  const listed = await host.list(RESOURCE_QUOTA, { labelSelector: `${LABEL.component}=${SHARE_COMPONENT}` });
  const shares = new Map(listed.filter(isShare).map((each) => [each.metadata.namespace ?? "", each]));
  const holders = [...shares].map(([name, each]) => holderOf(name, each, entryOf(ledger, name), quota));
  const isCounted = [...shares.values()].every(({ status }) => Object.keys(quota).every((key) => status?.hard?.[key]));
  const result: Survey = { holders, isCounted, hasLeaver: false, failures: [] };

  for (const { metadata } of namespaces.filter((each) => !shares.has(each.metadata.name))) {
    const { name } = metadata;
    const unfinishedPods = (): Promise<Pod[]> => host.list(POD, { namespace: name, where: (pod) => !isFinished(pod) });
    if (metadata.deletionTimestamp) {
      const pods = await unfinishedPods();
      if (pods.length === 0) continue;
      holders.push(leaverOf(name, pods, entryOf(ledger, name), quota));
      result.hasLeaver = true;
      continue;
    }
    try {
      await makeShare(name, quota, context);
      result.isCounted = false;
    } catch (error) {
      result.failures.push(error);
      if ((await unfinishedPods()).length > 0) result.isCounted = false;
    }
  }
  return result;
}

/**
 * An entry changes only once its ResourceQuota has it. A slow replica's write of an earlier share then meets a conflict,
 * and whoever comes after a crash finishes what the ledger says.
 */
function holderOf(name: string, resourceQuota: ResourceQuota, entry: Entry | undefined, quota: Quota): Surveyed {
  const { metadata, spec, status } = resourceQuota;
  const of = metadata.annotations?.[ANNOTATION.quota];
  // The share of an earlier ResourceQuota may have been given away since.
  const share = amountsOf(quota, entry?.uid === metadata.uid ? entry?.share : spec?.hard);
  return {
    name,
    resourceQuota,
    share,
    held: amountsOf(quota, quantitiesOf(quota, share), spec?.hard, status?.hard, status?.used),
    used: amountsOf(quota, status?.used),
    isFrozen: !sameAmounts(quantitiesOf(quota, share), spec?.hard ?? {}),
    isNew: of !== quotaDigest(quota),
  };
}

/**
 * Before Kubernetes 1.33, a deleted namespace loses its ResourceQuota at once, while its pods may take long to stop. Its
 * last share says little of what they use: it may be far more, or nothing if the resource was scarce.
 */
function leaverOf(name: string, pods: Pod[], entry: Entry | undefined, quota: Quota): Surveyed {
  const ofPods = pods.map((pod) => quotaUseOf(pod, quota)).reduce(addResources);
  const used = amountsOf(quota, { ...entry?.share, ...ofPods });
  return { name, share: used, held: used, used, isFrozen: true };
}

async function makeShare(namespace: string, quota: Quota, { target }: LinkContext): Promise<void> {
  const hostNamespace = await target.namespace(namespace);
  // quota-lift goes by this mark, since a link with no quota watches no ResourceQuota.
  if (!hostNamespace.metadata.annotations?.[ANNOTATION.quota]) {
    await target.patch(hostNamespace, { metadata: { annotations: { [ANNOTATION.quota]: "true" } } });
  }
  const metadata = { namespace, name: SHARE_NAME, labels: { [LABEL.component]: SHARE_COMPONENT } };
  await target.create({ ...RESOURCE_QUOTA, metadata, spec: { hard: quantitiesOf(quota, {}) } });
}
