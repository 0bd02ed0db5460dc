import type { Permission } from "./permission.ts";

const neededBy = ["the egress socket"];

export function tenantEgressPermissions(): Permission[] {
  const watching = ["list", "watch"];
  return [
    ...["nodes", "pods", "services"].map((resource) => ({ group: "", resource, verbs: watching })),
    { group: "discovery.k8s.io", resource: "endpointslices", verbs: watching },
    // For `check`, which warns of the webhooks that can lock podferry out.
    ...["mutating", "validating"].map((type) => ({
      group: "admissionregistration.k8s.io",
      resource: `${type}webhookconfigurations`,
      verbs: ["list"],
    })),
  ].map((permission) => ({ ...permission, neededBy }));
}

/** A WebSocket is authorised as `get`, and from Kubernetes 1.35 on also as `create`. */
export function hostEgressPermissions(): Permission[] {
  return [{ group: "", resource: "pods/portforward", verbs: ["create", "get"], neededBy }];
}
