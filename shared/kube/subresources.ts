import { type Kind, type KubeObject, POD, sameKind } from "../k8s/mod.ts";

/** The subresources whose body is of another kind than the object that they belong to. */
const FOREIGN_BODIES = new Map<string, { parent: Kind; body: Kind }>([
  ["binding", { parent: POD, body: { apiVersion: "v1", kind: "Binding" } }],
  ["eviction", { parent: POD, body: { apiVersion: "policy/v1", kind: "Eviction" } }],
  [
    "token",
    {
      parent: { apiVersion: "v1", kind: "ServiceAccount" },
      body: { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest" },
    },
  ],
]);

/**
 * The kind whose subresource is posted to, and the body to post. The object may have its parent's kind or the
 * subresource's own.
 */
export function subresourceRequest(object: KubeObject, subresource: string): { parent: Kind; body: KubeObject } {
  const known = FOREIGN_BODIES.get(subresource);
  if (!known || !(sameKind(known.parent, object) || sameKind(known.body, object))) {
    return { parent: object, body: object };
  }
  return { parent: known.parent, body: { ...object, ...known.body } };
}
