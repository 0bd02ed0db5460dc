// A tenant's ReferenceGrant → one on the host, by which the host's controller allows the same backends and no others.
import { defineSync, type LinkConfig } from "podferry";
import { GRPC_ROUTE, HTTP_ROUTE, isDnsLabel } from "podferry/k8s";
import { allowList, hostNamespace, mayExpose } from "podferry/policy";
import { GATEWAY_GROUP, REFERENCE_GRANT, type ReferenceGrant } from "./route.ts";

type Spec = Required<NonNullable<ReferenceGrant["spec"]>>;

const entries = allowList((entry) => entry, 16);

export default defineSync({
  kind: REFERENCE_GRANT,
  from: "tenant",
  runsFor: (link) => mayExpose(link, "gateways"),
  where: (grant, link) => Object.values(hostSpec(grant, link)).every((list) => list.length > 0),
  translate: (grant, { link }) => ({ metadata: { labels: {}, annotations: {} }, spec: hostSpec(grant, link) }),
});

/** Only what lets routes use Services. A grant of Secrets, say, would be for the host's Gateways. */
function hostSpec({ spec }: ReferenceGrant, { tenant }: LinkConfig): Spec {
  const from = (entries(spec?.from ?? [], "spec.from") as Spec["from"])
    .filter(({ group, kind }) => group === GATEWAY_GROUP && [HTTP_ROUTE.kind, GRPC_ROUTE.kind].includes(kind))
    .filter(({ namespace = "" }) => isDnsLabel(namespace))
    .map(({ group, kind, namespace }) => ({ group, kind, namespace: hostNamespace(tenant, namespace) }));
  const to = (entries(spec?.to ?? [], "spec.to") as Spec["to"])
    .filter(({ group, kind, name }) => !group && kind === "Service" && (name === undefined || isDnsLabel(name)))
    .map(({ kind, name }) => ({ group: "", kind, name }));
  return { from, to };
}
