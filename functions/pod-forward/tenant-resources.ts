// An extended resource that a tenant adds to a mirror is counted by the tenant's scheduler alone. The host's node lacks
// it, so a host pod that requested it would never be placed.

import type { Node, Pod } from "podferry";
import { allContainers, type Container, pickEntries } from "podferry/k8s";
import { ANNOTATION, tenantsResources } from "podferry/policy";

/** The tenant's own extended resources that a new pod requests. */
export function tenantResourcesOf({ spec }: Pod, mirror: Node, node: Node): string[] {
  const added = tenantsResources(mirror, node.status?.capacity);
  const requested = allContainers(spec).flatMap(({ resources }) => Object.keys(resources?.limits ?? {}));
  return [...new Set(requested)].filter((name) => Object.hasOwn(added, name));
}

/**
 * The tenant's own extended resources that were left out of a host pod. They are read from the pod, because the mirror
 * may have changed since.
 */
export function tenantResourcesRecordedOn({ metadata }: Pod): string[] {
  return metadata.annotations?.[ANNOTATION.tenantResources]?.split(",") ?? [];
}

export function withoutTenantResources(hostPod: Pod, names: string[]): Pod {
  if (names.length === 0) return hostPod;
  const dropped = new Set(names);
  const isKept = (name: string): boolean => !dropped.has(name);
  const without = (container: Container): Container => {
    const { resources } = container;
    if (!resources?.limits) return container;
    const kept = { requests: pickEntries(resources.requests, isKept), limits: pickEntries(resources.limits, isKept) };
    return { ...container, resources: { ...resources, ...kept } };
  };
  const { metadata, spec } = hostPod;
  return {
    ...hostPod,
    metadata: { ...metadata, annotations: { ...metadata.annotations, [ANNOTATION.tenantResources]: names.join() } },
    spec: { ...spec, containers: spec.containers.map(without), initContainers: spec.initContainers?.map(without) },
  };
}
