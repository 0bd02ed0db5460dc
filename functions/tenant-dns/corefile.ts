// The tenant's CoreDNS rewrites each of its names to a host namespace, and asks the host's DNS. So it needs no credentials.
import type { Link } from "podferry";
import { isDnsLabel } from "podferry/k8s";
import { domainOf, hostNamespace, servicesBeyondTenant } from "podferry/policy";

export const HEALTH_PORT = 8080;
export const READY_PORT = 8181;

/** A ConfigMap holds 1 MiB. */
const MOST_BYTES = 1_000_000;
/** Newer releases of CoreDNS refuse a pattern of over 10,000 characters. */
const NAMES_IN_A_PATTERN = 100;

export interface Corefile {
  text: string;
  /** The namespaces for which there was no room. */
  leftOut: string[];
}

/** It works on CoreDNS 1.8.4 and later. Both domains are valid names, and a namespace that is no DNS label is skipped. */
export function corefileFor(link: Link, namespaces: string[]): Corefile {
  const inTenant = domainOf(link, "tenant");
  const onHost = domainOf(link, "host");
  const beyond = [...servicesBeyondTenant(link)].flatMap(([name, target]) => [
    `rewrite stop name exact ${name}.svc.${inTenant}. ${target}.svc.${onHost}.\n`,
    translating(`.${name}.svc.${inTenant}.`, `.${target}.svc.${onHost}.`),
  ]);
  const translations: string[] = [];
  const namesOnHost: string[] = [];
  const leftOut: string[] = [];
  let bytes = beyond.join("").length;
  for (const namespace of namespaces.filter(isDnsLabel)) {
    const nameOnHost = hostNamespace(link.tenant, namespace);
    const own =
      translating(`.${namespace}.svc.${inTenant}.`, `.${nameOnHost}.svc.${onHost}.`) +
      translating(`.${namespace}.pod.${inTenant}.`, `.${nameOnHost}.pod.${onHost}.`);
    bytes += own.length + nameOnHost.length;
    if (bytes > MOST_BYTES) {
      leftOut.push(namespace);
      continue;
    }
    translations.push(own);
    namesOnHost.push(nameOnHost);
  }
  // A tenant may name a namespace like one of its host namespaces, so all of its own names come first.
  const rules = [...beyond, ...translations, ...passing(namesOnHost, onHost)].join("");
  // The final dot keeps a domain such as `import` from being read as a directive.
  return { text: around(rules, [...new Set([`${inTenant}.`, `${onHost}.`])]), leftOut };
}

function translating(suffix: string, replacement: string): string {
  return `rewrite stop {\n name suffix ${suffix} ${replacement}\n answer auto\n}\n`;
}

/** SRV records, reverse lookups and a pod's own full name have the host namespace in them. */
function* passing(namesOnHost: string[], domain: string): Iterable<string> {
  const ending = `(?:svc|pod).${domain}`.replaceAll(".", "[.]");
  for (let start = 0; start < namesOnHost.length; start += NAMES_IN_A_PATTERN) {
    const any = namesOnHost.slice(start, start + NAMES_IN_A_PATTERN).join("|");
    // CoreDNS ends the replacement with a dot of its own.
    yield `rewrite stop name regex ^(.+[.](?:${any})[.]${ending})[.]$ {1}\n`;
  }
}

/** Any name that no rule takes is NXDOMAIN. A client ignores that answer unless `answer auto` gives it back its question. */
function around(rules: string, domains: string[]): string {
  return `. {
errors
reload 2s 1s
health :${HEALTH_PORT}
ready :${READY_PORT}
forward . /etc/resolv.conf
}
${domains.join(" ")} {
errors
${rules}rewrite stop {
 name regex .* none.invalid.
 answer auto
}
template ANY ANY invalid {
 rcode NXDOMAIN
}
forward . /etc/resolv.conf
}
`;
}
