// Finds the webhooks that run in forwarded pods.
import { isIPv6 } from "node:net";
import { type KubeObject, keyOf, NODE, type Node, POD, type Pod, SERVICE } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import { isMirrorOf, type LinkConfig } from "../../../shared/policy/mod.ts";
import { LABEL } from "../../../shared/protocol/mod.ts";
import { unlessForbidden, WEBHOOK_CONFIGURATIONS, withTimeout } from "../inspect/mod.ts";
import type { Webhook } from "./webhook-coverage.ts";

type Configuration = KubeObject & { webhooks?: Webhook[] };

/** A Service that webhooks name, and whose selector has forwarded pods. */
export interface ForwardedService {
  key: string;
  /** As the API server names it to the egress socket. Unset for a headless Service. */
  target?: string;
  pods: Pod[];
  webhooks: Webhook[];
}

/** Unset if the credentials may not list webhooks, as podferry's own may only where the tenant has an egress socket. */
export async function forwardedServices(
  tenant: KubeClient,
  links: LinkConfig[],
): Promise<ForwardedService[] | undefined> {
  const all = await unlessForbidden(webhooksOf(tenant));
  if (!all) return undefined;
  const webhooks = all.filter(({ clientConfig }) => clientConfig.service);
  if (webhooks.length === 0) return [];
  const mirrors = new Set((await listMirrors(tenant, links)).map(({ metadata }) => metadata.name));
  const found = new Map<string, ForwardedService>();
  for (const webhook of webhooks) {
    const { namespace = "", name = "", port = 443 } = webhook.clientConfig.service ?? {};
    const key = `${keyOf({ namespace, name })}:${port}`;
    const service = found.get(key) ?? { key, webhooks: [], ...(await behind(tenant, { namespace, name, port })) };
    service.webhooks.push(webhook);
    found.set(key, service);
  }
  return [...found.values()]
    .map((service) => ({ ...service, pods: service.pods.filter(({ spec }) => mirrors.has(spec.nodeName ?? "")) }))
    .filter(({ pods }) => pods.length > 0);
}

async function webhooksOf(tenant: KubeClient): Promise<Webhook[]> {
  const lists = WEBHOOK_CONFIGURATIONS.map((kind) => tenant.list<Configuration>(kind, withTimeout()));
  return (await Promise.all(lists)).flat().flatMap(({ webhooks = [] }) => webhooks);
}

async function behind(
  tenant: KubeClient,
  { namespace, name, port }: { namespace: string; name: string; port: number },
): Promise<Pick<ForwardedService, "target" | "pods">> {
  const [service] = await tenant.list(SERVICE, { namespace, fieldSelector: `metadata.name=${name}`, ...withTimeout() });
  const { selector = {}, clusterIP = "None" } = service?.spec ?? {};
  const labelSelector = Object.entries(selector)
    .map(([key, value]) => `${key}=${value}`)
    .join();
  const pods = labelSelector ? await tenant.list(POD, { namespace, labelSelector, ...withTimeout() }) : [];
  const host = isIPv6(clusterIP) ? `[${clusterIP}]` : clusterIP;
  return { target: clusterIP === "None" ? undefined : `${host}:${port}`, pods };
}

export async function listMirrors(tenant: KubeClient, links: LinkConfig[]): Promise<Node[]> {
  const nodes = await tenant.list(NODE, { labelSelector: LABEL.host, metadataOnly: true, ...withTimeout() });
  return nodes.filter((node) => links.some((link) => isMirrorOf(link, node)));
}
