import { NODE } from "../../../shared/k8s/mod.ts";
import { KubeletEndpoint } from "../../../shared/link/mod.ts";
import type { Link, LinkConfig } from "../../../shared/policy/mod.ts";
import { LABEL, METRICS_PATH } from "../../../shared/protocol/mod.ts";
import { type Scope, withTimeout } from "./scope.ts";

/**
 * Where the tenant's kubelet API is served, if it is. An address given by `up --kubelet` is not in the config, so it is
 * read from a mirror.
 */
export async function kubeletEndpointOf(scope: Scope, { tenant, host }: LinkConfig): Promise<Link["kubelet"]> {
  const configured = scope.config.clusters[tenant]?.kubelet;
  if (configured) return new KubeletEndpoint(configured, { warn() {} }).current();
  if (!scope.sees(tenant)) return undefined;
  const [mirror] = await scope.client(tenant).list(NODE, { labelSelector: `${LABEL.host}=${host}`, ...withTimeout() });
  if (!mirror?.metadata.annotations?.[METRICS_PATH]) return undefined;
  const [address, ip] = mirror.status?.addresses?.map((each) => each.address) ?? [];
  const port = mirror.status?.daemonEndpoints?.kubeletEndpoint?.Port;
  return address && port ? { address, ip, port } : undefined;
}
