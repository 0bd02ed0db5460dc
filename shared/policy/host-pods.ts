import { type Metadata, NAMESPACE, type Namespace, type Pod } from "../k8s/mod.ts";
import { LABEL } from "../protocol/mod.ts";
import { hostNamespace } from "./names.ts";

const WITHDRAWN = ".withdrawn";

/** What a host pod has in place of its tenant pod's UID, once it is to be deleted because its node was taken back. */
export function withdrawnUid(tenantUid: string): string {
  return tenantUid + WITHDRAWN;
}

export function isWithdrawn({ metadata }: Pod): boolean {
  return metadata.labels?.[LABEL.tenantUid]?.endsWith(WITHDRAWN) ?? false;
}

/** The UID of the tenant pod that a host pod was made for. */
export function tenantUidOf(hostPod: Pod): string | undefined {
  const label = hostPod.metadata.labels?.[LABEL.tenantUid];
  return isWithdrawn(hostPod) ? label?.slice(0, -WITHDRAWN.length) : label;
}

/**
 * Whether the host pod was made for this very tenant pod, by UID. A withdrawn one counts only if it got a node before
 * its deletion, since it may then have run.
 */
export function isHostPodOf(tenantPod: Pod, hostPod: Pod | undefined): boolean {
  if (!hostPod || (isWithdrawn(hostPod) && !hostPod.spec.nodeName)) return false;
  return tenantUidOf(hostPod) === tenantPod.metadata.uid;
}

/** The node that a host pod is on, or that its affinity pins it to. */
export function pinnedNodeOf({ spec }: Pod): string | undefined {
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  return spec.nodeName ?? terms?.flatMap(({ matchFields }) => matchFields ?? [])[0]?.values?.[0];
}

/** Makes a pod's host namespace its controller, since a plain `kubectl drain` evicts only a pod that has one. */
export function controlledBy({ metadata }: Namespace, tenant: string): Pick<Metadata, "ownerReferences"> {
  const name = hostNamespace(tenant, metadata.name);
  return { ownerReferences: [{ ...NAMESPACE, name, uid: metadata.uid ?? "", controller: true }] };
}
