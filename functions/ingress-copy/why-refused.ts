import { type Link, type LinkContext, Refusal, type Trigger, whyNotBackends } from "podferry";
import { INGRESS, INGRESS_CLASS, type Ingress } from "podferry/k8s";
import { EXPOSE_REASON, ingressClassOf, isIngressClassOf, whyNotTenants } from "podferry/policy";

/** A class of the tenant's own that has the host's name. The Ingresses that name it are for another controller. */
export const OWN_CLASS: Trigger<Link> = {
  side: "tenant",
  ...INGRESS_CLASS,
  metadataOnly: true,
  where: (object, { host }) => object.metadata.name === host && !isIngressClassOf(host, object),
};

/** Why the host must not have this copy. */
export async function whyRefused(copy: Ingress, context: LinkContext): Promise<Refusal | undefined> {
  const { namespace } = copy.metadata;
  const { rules = [], tls = [] } = copy.spec ?? {};
  const ofRules = rules.length > 0 ? rules.map(({ host }) => host) : [undefined];
  const hostnames = [...ofRules, ...tls.flatMap(({ hosts = [] }) => hosts)];
  const backends = rules
    .flatMap(({ http }) => http?.paths ?? [])
    .flatMap(({ backend }) => (backend?.service?.name ? [{ namespace, name: backend.service.name }] : []));
  return (
    whyNotTenants(hostnames, context.link) ??
    (await whyNotBackends(backends, context)) ??
    (await whyForAnotherController(copy, context))
  );
}

async function whyForAnotherController({ metadata }: Ingress, context: LinkContext): Promise<Refusal | undefined> {
  const { link, tenant } = context;
  const known = await tenant.get(INGRESS_CLASS, { name: link.host });
  if (known.state === "deleted") return undefined;
  const { object: ownClass } = await tenant.get(INGRESS_CLASS, { name: link.host }, { from: "live" });
  if (!ownClass || isIngressClassOf(link.host, ownClass)) return undefined;
  const { object: source } = await tenant.get(INGRESS, metadata, { from: "live" });
  if (!source || ingressClassOf(source) !== link.host) return undefined;
  const message = `the IngressClass ${link.host} is ${link.tenant}'s own, so it does not lead to the host of that name`;
  return new Refusal(EXPOSE_REASON.classNotServed, `${message}: delete the class to have podferry make its own`);
}
