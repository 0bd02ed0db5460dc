import { type KubeObject, NAMESPACE, NODE, sameKind } from "../k8s/mod.ts";
import { LABEL } from "../protocol/mod.ts";
import { SYSTEM_NAMESPACE } from "./names.ts";

/** The tenant for which podferry made a host object outside any namespace. A node is the host's, whatever its labels. */
export function tenantOfClusterScoped(object: KubeObject): string | undefined {
  if (object.metadata.namespace || sameKind(NODE, object) || sameKind(NAMESPACE, object)) return undefined;
  return object.metadata.labels?.[LABEL.tenant];
}

/** Whether podferry made a host object for this tenant. The object has the tenant's name for its namespace. */
export function isMadeFor(tenant: string, object: KubeObject): boolean {
  const { labels, namespace, name } = object.metadata;
  const home = sameKind(NAMESPACE, object) ? name : namespace;
  if (!home) return tenantOfClusterScoped(object) === tenant;
  return labels?.[LABEL.tenant] === tenant && (home === SYSTEM_NAMESPACE || labels[LABEL.tenantNamespace] === home);
}

/** Whether a host's object is a copy that podferry keeps for the tenant's pods. */
export function isCopyForPods(object: KubeObject | undefined): boolean {
  return Boolean(object?.metadata.labels?.[LABEL.copy]);
}
