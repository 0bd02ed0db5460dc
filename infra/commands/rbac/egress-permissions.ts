import { groupOf, guessPlural } from "../../../shared/k8s/mod.ts";
import { WEBHOOK_CONFIGURATIONS } from "../inspect/mod.ts";
import type { Permission } from "./permission.ts";

const neededBy = ["the egress socket"];

export function tenantEgressPermissions(): Permission[] {
  const watching = ["list", "watch"];
  return [
    ...["nodes", "pods", "services"].map((resource) => ({ group: "", resource, verbs: watching })),
    { group: "discovery.k8s.io", resource: "endpointslices", verbs: watching },
    ...WEBHOOK_CONFIGURATIONS.map((kind) => ({ group: groupOf(kind), resource: guessPlural(kind), verbs: ["list"] })),
  ].map((permission) => ({ ...permission, neededBy }));
}

/** A WebSocket is authorised as `get`, and from Kubernetes 1.35 on also as `create`. */
export function hostEgressPermissions(): Permission[] {
  return [{ group: "", resource: "pods/portforward", verbs: ["create", "get"], neededBy }];
}
