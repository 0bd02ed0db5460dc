import { LABEL, type Link, type LinkConfig, METRICS_PATH, NODE } from "../../shared/model/mod.ts";
import { KubeletEndpoint } from "../../shared/runtime/mod.ts";
import { briefly, type Scope } from "./scope.ts";

/** Where the tenant's kubelet API is served, if it is. Of `up --kubelet`, only the mirrors tell. */
export async function kubeletEndpointOf(scope: Scope, { tenant, host }: LinkConfig): Promise<Link["kubelet"]> {
  const configured = scope.config.clusters[tenant]?.kubelet;
  if (configured) return new KubeletEndpoint(configured, { warn() {} }).current();
  if (!scope.sees(tenant)) return undefined;
  const [mirror] = await scope.client(tenant).list(NODE, { labelSelector: `${LABEL.host}=${host}`, ...briefly() });
  if (!mirror?.metadata.annotations?.[METRICS_PATH]) return undefined;
  const [address, ip] = mirror.status?.addresses?.map((each) => each.address) ?? [];
  const port = mirror.status?.daemonEndpoints?.kubeletEndpoint?.Port;
  return address && port ? { address, ip, port } : undefined;
}
