import type { Link } from "podferry";
import { domainOf, hostNamespace, servicesBeyondTenant } from "podferry/policy";

/** No resolver answers for a name under `invalid` (RFC 6761). */
const NOWHERE = "no-such-service.invalid";
const NAME_LENGTH = 253;

/**
 * What an ExternalName must say on the host to mean what it does at home. The host's DNS follows it among the host's
 * own names, so one within either cluster's domain leads into the tenant's host namespaces, to what the tenant's
 * DNS would give, or nowhere.
 */
export function hostExternalName(externalName: string, link: Link): string {
  const dot = externalName.endsWith(".") ? "." : "";
  const name = normalised(externalName);
  const hostDomain = normalised(domainOf(link, "host"));
  const domains = [normalised(domainOf(link, "tenant")), hostDomain];
  const withinDomains = domains.filter((domain) => `.${name}`.endsWith(`.${domain}`));
  // Proxies resolve an ExternalName by their search path, which completes `web.shop.svc`.
  const relatives = withinDomains.map((domain) => name.slice(0, -domain.length - 1));
  if (name.endsWith(".svc")) relatives.push(name);
  if (relatives.length === 0) return externalName;

  for (const relative of relatives) {
    const [zone, namespace, ...rest] = relative.split(".").reverse();
    if (!namespace || (zone !== "svc" && zone !== "pod")) continue;
    const beyond = zone === "svc" && servicesBeyondTenant(link).get(`${rest[0]}.${namespace}`);
    const labels = beyond ? [beyond, ...rest.slice(1)] : [hostNamespace(link.tenant, namespace), ...rest];
    const translated = [...labels.reverse(), zone, hostDomain].join(".");
    if (translated.length <= NAME_LENGTH) return translated + dot;
  }
  return NOWHERE;
}

function normalised(name: string): string {
  return name.toLowerCase().replace(/\.$/, "");
}
