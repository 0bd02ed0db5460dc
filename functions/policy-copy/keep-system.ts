// With `network.isolate`, the tenant's DNS pods answer only the tenant, and ask only name servers.
import { LABEL, type Link, type LinkContext, NAMESPACE, SYSTEM_NAMESPACE } from "podferry";
import { DIRECTIONS, type KubeNetworkPolicy, NETWORK_POLICY } from "podferry/k8s";
import { ISOLATION, isIsolated } from "podferry/policy";
import { DNS_PORTS } from "./essentials.ts";
import { tenantNamespaces } from "./peers.ts";
import { writePolicy } from "./write-policy.ts";

/** A policy sees the port behind a Service, and OpenShift's DNS pods listen on this one. */
const OTHER_DNS_PORT = 5353;

export async function keepSystem(context: LinkContext): Promise<void> {
  const { link, host, target } = context;
  const { object: namespace } = await host.get(NAMESPACE, { name: SYSTEM_NAMESPACE });
  if (!namespace || namespace.metadata.deletionTimestamp) return;
  const wanted = systemPolicy(link);
  const { object: current } = await host.get(NETWORK_POLICY, wanted.metadata);
  if (isIsolated(link)) await writePolicy(wanted, current, context);
  else if (current) await target.delete(current);
}

/** The host's DNS may be anywhere, such as on each node, and no tenant decides where these pods send. */
function systemPolicy(link: Link): KubeNetworkPolicy {
  const upstreamPorts = [...DNS_PORTS, ...DNS_PORTS.map((each) => ({ ...each, port: OTHER_DNS_PORT }))];
  return {
    ...NETWORK_POLICY,
    metadata: { namespace: SYSTEM_NAMESPACE, name: ISOLATION.baseline, labels: { [LABEL.policy]: "isolation" } },
    spec: {
      podSelector: {},
      policyTypes: [...DIRECTIONS],
      ingress: [{ from: [{ namespaceSelector: tenantNamespaces(link, "all") }], ports: DNS_PORTS }],
      egress: [{ ports: upstreamPorts }],
    },
  };
}
