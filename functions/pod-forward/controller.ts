import { controllerOf, type Metadata, NAMESPACE, type Namespace, type Pod } from "../../shared/k8s/mod.ts";
import { hostNamespace } from "../../shared/policy/mod.ts";

export function hasController(pod: Pod): boolean {
  return controllerOf(pod) !== undefined;
}

/** Makes a host pod's namespace its controller, since a plain `kubectl drain` evicts only a pod that has one. */
export function controlledBy({ metadata }: Namespace, tenant: string): Pick<Metadata, "ownerReferences"> {
  const name = hostNamespace(tenant, metadata.name);
  return { ownerReferences: [{ ...NAMESPACE, name, uid: metadata.uid ?? "", controller: true }] };
}
