// The class that a host offers → an IngressClass in the tenant, which has the host's name.
import { defineFunction, LABEL, NAMESPACE } from "podferry";
import { INGRESS_CLASS } from "podferry/k8s";
import { isIngressClassOf, mayExpose, OUR_PREFIX } from "podferry/policy";

export default defineFunction({
  on: [
    { side: "tenant", ...INGRESS_CLASS, local: true },
    // A tenant that has no class yet sends no event of one.
    { side: "tenant", ...NAMESPACE },
  ],
  writes: "tenant",
  uses: [{ ...INGRESS_CLASS, verbs: ["create", "delete"] }],
  perLink: true,
  runsFor: (link) => mayExpose(link, "ingressClass"),
  keys: (_event, link) => [link.host],

  async handle(_event, { link, tenant, target }) {
    const name = link.host;
    const { state, object: current } = await tenant.get(INGRESS_CLASS, { name });
    if (state === "unknown") return;
    if (!link.expose?.ingressClass) {
      if (current && isIngressClassOf(name, current)) await target.delete(current, { ifUnchanged: true });
    } else if (!current) {
      // It is never the default class, which would take new Ingresses from the tenant's own default, and for good.
      const metadata = { name, labels: { [LABEL.host]: name } };
      await target.create({ ...INGRESS_CLASS, metadata, spec: { controller: OUR_PREFIX + name } });
    }
  },
});
