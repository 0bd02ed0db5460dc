import { NAMESPACE, type Namespace, type Pod } from "podferry";
import { controllerOf, type Metadata } from "podferry/k8s";
import { hostNamespace } from "podferry/policy";

export function hasController(pod: Pod): boolean {
  return controllerOf(pod) !== undefined;
}

/** Makes a host pod's namespace its controller, since a plain `kubectl drain` evicts only a pod that has one. */
export function controlledBy({ metadata }: Namespace, tenant: string): Pick<Metadata, "ownerReferences"> {
  const name = hostNamespace(tenant, metadata.name);
  return { ownerReferences: [{ ...NAMESPACE, name, uid: metadata.uid ?? "", controller: true }] };
}
