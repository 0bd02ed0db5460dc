// With `dns`, a pod that would ask its cluster's DNS asks the tenant's.
import { type Link, type LinkContext, type Outcome, type Pod, tell } from "podferry";
import type { PodSpec } from "podferry/k8s";
import { domainOf, REASON, systemNamespace, TENANT_DNS, TIMERS } from "podferry/policy";
import { boundAt } from "./bound-at.ts";

/** Kubernetes' limits. A kubelet cuts what it has merged in the same way. */
const MOST_NAMESERVERS = 3;
const MOST_SEARCHES = 32;
const MOST_SEARCH_LENGTH = 2048;

/** The host pod as it is to be made, or what it waits for. It never starts with the host's DNS in place of the tenant's. */
export async function withTenantDns(
  hostPod: Pod,
  pod: Pod,
  context: LinkContext,
): Promise<{ hostPod: Pod; wait?: Outcome }> {
  const { link, host, now } = context;
  if (!link.dns || !asksClusterDns(hostPod.spec)) return { hostPod };
  const name = { name: link.tenant };
  const { object: dns } = await host.get(TENANT_DNS, name);
  if (dns) return { hostPod: { ...hostPod, spec: { ...hostPod.spec, ...dnsSettings(hostPod, dns.address, link) } } };
  if (now.getTime() - boundAt(pod) > TIMERS.dependencyPatienceMs) {
    const message = `${link.host} has no DNS Service in ${systemNamespace(link.tenant)} yet: "podferry status" there says why`;
    await tell(pod, { reason: REASON.waitingForDns, message }, context);
  }
  return { hostPod, wait: { waitingFor: "the tenant's DNS to have an address", until: { kind: TENANT_DNS, name } } };
}

export function asksClusterDns({ dnsPolicy = "ClusterFirst", hostNetwork }: PodSpec): boolean {
  return dnsPolicy === "ClusterFirstWithHostNet" || (dnsPolicy === "ClusterFirst" && !hostNetwork);
}

export function dnsSettings(
  { metadata, spec }: Pod,
  address: string,
  link: Link,
): Pick<PodSpec, "dnsPolicy" | "dnsConfig"> {
  const { nameservers = [], searches = [], options = [] } = spec.dnsConfig ?? {};
  const domain = domainOf(link, "tenant");
  const allSearches = [...new Set([`${metadata.namespace}.svc.${domain}`, `svc.${domain}`, domain, ...searches])];
  const fitting = allSearches.slice(0, MOST_SEARCHES);
  while (fitting.join(" ").length > MOST_SEARCH_LENGTH) fitting.pop();
  return {
    dnsPolicy: "None",
    dnsConfig: {
      nameservers: [...new Set([address, ...nameservers])].slice(0, MOST_NAMESERVERS),
      searches: fitting,
      options: options.some(({ name }) => name === "ndots") ? options : [{ name: "ndots", value: "5" }, ...options],
    },
  };
}
