import { type LinkContext, NAMESPACE, type ObjectName, Refusal, whyNotBackends } from "podferry";
import { EXPOSE_REASON, hostNamespace, whyNotTenants } from "podferry/policy";
import { backendsOf, gatewayOf, isOffered, type Route } from "./route.ts";

/** Why the host must not have this copy. */
export async function whyRefused(copy: Route, context: LinkContext): Promise<Refusal | undefined> {
  const { link } = context;
  const withdrawn = copy.spec?.parentRefs?.find((parent) => !isOffered(parent, copy, link));
  if (withdrawn) {
    return new Refusal(EXPOSE_REASON.field, `the parent ${gatewayOf(withdrawn, copy)} is not in expose.gateways`);
  }
  return whyNotTenants(copy.spec?.hostnames ?? [], link) ?? whyNotBackends(await servicesOf(copy, context), context);
}

/** A copy's backends, in the tenant's names. */
async function servicesOf(copy: Route, context: LinkContext): Promise<ObjectName[]> {
  const services: ObjectName[] = [];
  const homes = new Map<string | undefined, string | undefined>([[undefined, copy.metadata.namespace]]);
  for (const { namespace: onHost, name } of backendsOf(copy)) {
    if (onHost !== undefined && !homes.has(onHost)) homes.set(onHost, await homeOf(onHost, context));
    const namespace = homes.get(onHost);
    if (namespace) services.push({ namespace, name });
  }
  return services;
}

/** A long name is cut short on the host, and is found only once that host namespace exists, as its Services are. */
async function homeOf(onHost: string, { link, host }: LinkContext): Promise<string | undefined> {
  const isHome = (name: string): boolean => hostNamespace(link.tenant, name) === onHost;
  const readable = onHost.slice(link.tenant.length + 1, onHost.lastIndexOf("-"));
  if (isHome(readable)) return readable;
  const [namespace] = await host.list(NAMESPACE, { where: ({ metadata }) => isHome(metadata.name), limit: 1 });
  return namespace?.metadata.name;
}
