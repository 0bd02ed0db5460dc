import type { KubeletConfig } from "../../../shared/config/mod.ts";
import type { Permission } from "./permission.ts";

const neededBy = ["the kubelet API"];

/** A tenant's side checks its callers as a kubelet does. */
export function tenantKubeletPermissions({ tls }: Pick<KubeletConfig, "tls">): Permission[] {
  const signing = { group: "certificates.k8s.io", resource: "certificatesigningrequests", verbs: ["create", "get"] };
  return [
    { group: "authentication.k8s.io", resource: "tokenreviews", verbs: ["create"] },
    { group: "authorization.k8s.io", resource: "subjectaccessreviews", verbs: ["create"] },
    {
      group: "",
      resource: "configmaps",
      namespace: "kube-system",
      name: "extension-apiserver-authentication",
      verbs: ["get"],
    },
    // For `check`, which fetches a log as kubectl would.
    { group: "", resource: "pods/log", verbs: ["get"] },
    ...(tls && "signerName" in tls ? [signing] : []),
  ].map((permission) => ({ ...permission, neededBy }));
}

/**
 * A stream over WebSocket is authorised as `get`, and one over SPDY as `create`. Through an API server, a kubelet's
 * reports of usage need `nodes/proxy`: `nodes/metrics` counts only for those who dial the kubelet themselves.
 */
export function hostKubeletPermissions(): Permission[] {
  return [
    { resource: "pods/log", verbs: ["get"] },
    ...["exec", "attach", "portforward"].map((stream) => ({ resource: `pods/${stream}`, verbs: ["create", "get"] })),
    { resource: "nodes/proxy", verbs: ["get"] },
  ].map((permission) => ({ ...permission, group: "", neededBy }));
}
