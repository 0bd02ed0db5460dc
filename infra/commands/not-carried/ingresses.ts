import { INGRESS, type Ingress, keyOf } from "../../../shared/k8s/mod.ts";
import { asksForIngress, ingressClassOf, type LinkConfig } from "../../../shared/policy/mod.ts";
import type { Cause, Gap } from "./gap.ts";
import type { Subject } from "./subject.ts";

/** The Ingresses that lead to forwarded pods or name the host's class, and that none of the tenant's links takes. */
export async function ingressGaps({ link, siblings, workloads, list }: Subject): Promise<Gap[]> {
  const leadsToForwarded = (ingress: Ingress): boolean => backendsOf(ingress).some((key) => workloads.serving.has(key));
  return ((await list(INGRESS)) ?? [])
    .filter((ingress) => ingressClassOf(ingress) === link.host || leadsToForwarded(ingress))
    .filter((ingress) => !siblings.some((sibling) => asksForIngress(ingress, sibling)))
    .flatMap((ingress) => {
      const cause = causeOf(ingress, link);
      return cause ? [{ kind: INGRESS.kind, object: ingress.metadata, ...cause }] : [];
    });
}

function causeOf(ingress: Ingress, link: LinkConfig): Cause | undefined {
  const { host, expose } = link;
  if (!expose?.ingressClass) {
    return {
      key: "expose.ingressClass",
      why: `the link has no Ingress class of ${host}'s`,
      fix: `set expose.ingressClass and expose.hostnames in the config of both sites, and give each "ingressClassName: ${host}"`,
    };
  }
  if (asksForIngress(ingress, link)) return undefined;
  const fix = `give each "ingressClassName: ${host}"`;
  if (ingressClassOf(ingress)) {
    return {
      key: "expose.ingressClass",
      why: `the class is not ${host}, the one that expose.ingressClass serves`,
      fix,
    };
  }
  return { key: "expose.default", why: "no class is named", fix: `${fix}, or set the link's expose.default` };
}

function backendsOf({ metadata: { namespace }, spec }: Ingress): string[] {
  const ofRules = (spec?.rules ?? []).flatMap(({ http }) => http?.paths ?? []).map(({ backend }) => backend);
  return [spec?.defaultBackend, ...ofRules].flatMap((backend) =>
    backend?.service ? keyOf({ namespace, name: backend.service.name }) : [],
  );
}
