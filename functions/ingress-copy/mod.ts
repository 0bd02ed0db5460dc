// An Ingress that asks for the host's class → its checked copy on the host, with its certificates. Its status comes back.
import { BACKEND_USES, defineSync, REFUSED_BACKENDS } from "podferry";
import { INGRESS, sameJson } from "podferry/k8s";
import { asksForIngress, mayExpose } from "podferry/policy";
import { certificates } from "./certificates.ts";
import { hostIngress } from "./host-ingress.ts";
import { OWN_CLASS, whyRefused } from "./why-refused.ts";

export default defineSync({
  kind: INGRESS,
  from: "tenant",
  runsFor: (link) => mayExpose(link, "ingressClass"),
  where: asksForIngress,
  translate: (source, { link }) => hostIngress(source, link),
  guard: { on: [REFUSED_BACKENDS, OWN_CLASS], uses: BACKEND_USES, whyRefused },
  attachments: certificates,
  status: (copy) => ({ loadBalancer: copy.status?.loadBalancer ?? {} }),

  // Any other status is that of a controller in the tenant.
  statusWithoutCopy: (source, { last }) =>
    last && sameJson(last.status, source.status) ? { loadBalancer: {} } : undefined,
});
