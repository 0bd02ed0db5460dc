// Checks how a tenant's API server reaches the webhooks that run in forwarded pods.
import { once } from "node:events";
import { request } from "node:http";
import { messageOf } from "../../../shared/diagnostics/mod.ts";
import { socketPathProblem } from "../../../shared/egress/mod.ts";
import { isReady, type KubeObject, type Labels, NAMESPACE, POD } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import { coversNamespace, type LinkConfig } from "../../../shared/policy/mod.ts";
import { howToAllowInspection, UNFINISHED, unlessForbidden, withTimeout } from "../inspect/mod.ts";
import { clusterPermissions } from "../rbac/mod.ts";
import { type Finding, failed, ok, type Setup, warning } from "./finding.ts";
import { blockedWrites, type Writes } from "./webhook-coverage.ts";
import { type ForwardedService, forwardedServices, listMirrors } from "./webhook-services.ts";

export async function egress(tenant: KubeClient, setup: Setup): Promise<Finding[]> {
  const { config } = setup.scope;
  const links = config.links.filter((link) => link.tenant === tenant.name);
  if (links.length === 0) return [];
  const socket = config.clusters[tenant.name]?.egress?.socket;
  const found = await forwardedServices(tenant, links);
  const services = found ?? [];
  return [
    ...(found ? [] : await unseenWebhooks(tenant, links, setup)),
    ...(socket ? await socketFindings(tenant.name, socket, services) : withoutSocket(tenant.name, links, services)),
    ...(await lockOuts(tenant, links, services, setup)),
  ];
}

/** While no pod is on a mirror, none can be a webhook's. */
async function unseenWebhooks(tenant: KubeClient, links: LinkConfig[], { lists }: Setup): Promise<Finding[]> {
  // The check of permissions reports it if these may not be listed either.
  const [mirrors = [], pods = []] = await Promise.all([
    unlessForbidden(listMirrors(tenant, links)),
    unlessForbidden(lists.of(tenant.name, POD, { fieldSelector: UNFINISHED })),
  ]);
  const names = new Set(mirrors.map(({ metadata }) => metadata.name));
  if (!pods.some(({ spec }) => names.has(spec.nodeName ?? ""))) return [];
  const what = "could not look for webhooks that run in forwarded pods: these credentials may not list them";
  return [warning(what, howToAllowInspection(tenant.name))];
}

/** The file for the API server's `--egress-selector-config-file`, as one line. */
function egressSelectorConfiguration(socket: string): string {
  const connection = { proxyProtocol: "HTTPConnect", transport: { uds: { udsName: socket } } };
  return JSON.stringify({
    apiVersion: "apiserver.k8s.io/v1beta1",
    kind: "EgressSelectorConfiguration",
    egressSelections: [{ name: "cluster", connection }],
  });
}

async function socketFindings(tenant: string, socket: string, services: ForwardedService[]): Promise<Finding[]> {
  const [, what, fix] = /^(.*)\. (.*)$/.exec(socketPathProblem(socket) ?? "") ?? [];
  if (what && fix) return [failed(`clusters.${tenant}.egress.socket: ${what}`, fix.toLowerCase())];
  const file = egressSelectorConfiguration(socket);
  const findings = [ok(`its API server needs --egress-selector-config-file, with this in the file: ${file}`)];
  for (const { key, target, pods } of services) {
    if (!target || !pods.some(isReady)) continue;
    const refusal = await refusalOf(socket, target).catch(messageOf);
    const fix = `see that "up" runs for ${tenant} on this machine, as this user, and for the pods' host`;
    if (refusal === undefined) findings.push(ok(`the egress socket reaches the Service ${key}`));
    else findings.push(warning(`the egress socket does not reach the Service ${key}: ${refusal}`, fix));
  }
  return findings;
}

/** Asks the socket for a target as an API server does. */
async function refusalOf(socketPath: string, path: string): Promise<string | undefined> {
  const asking = request({ socketPath, method: "CONNECT", path, ...withTimeout() });
  const [{ statusCode, statusMessage }, connection] = await once(asking.end(), "connect");
  connection.destroy();
  return statusCode === 200 ? undefined : statusMessage;
}

function withoutSocket(tenant: string, links: LinkConfig[], services: ForwardedService[]): Finding[] {
  if (links.every(({ network }) => network?.routed?.length)) return [];
  const fix = `set clusters.${tenant}.egress.socket, unless its API server can reach the host's pod IPs and has --enable-aggregator-routing`;
  return services.map(({ key }) => warning(`the Service ${key} answers for a webhook from forwarded pods`, fix));
}

async function lockOuts(
  tenant: KubeClient,
  links: LinkConfig[],
  services: ForwardedService[],
  setup: Setup,
): Promise<Finding[]> {
  if (services.length === 0) return [];
  const writes = await writesIn(tenant, links, setup);
  const fix = `set its failurePolicy to Ignore, or give it the matchCondition: request.userInfo.username != "${writes.user}"`;
  return services
    .flatMap(({ webhooks }) => webhooks)
    .flatMap((webhook) => {
      const blocked = blockedWrites(webhook, writes);
      const what =
        `the webhook ${webhook.name} runs in forwarded pods, fails closed, and covers podferry's own writes to ` +
        `${blocked.join(", ")}: once it is down, podferry may be unable to bring it back`;
      return blocked.length > 0 ? [warning(what, fix)] : [];
    });
}

async function writesIn(tenant: KubeClient, links: LinkConfig[], { scope, functions }: Setup): Promise<Writes> {
  const [user, namespaces, mirrors, pods] = await Promise.all([
    userIn(tenant),
    tenant.list(NAMESPACE, { metadataOnly: true, ...withTimeout() }),
    listMirrors(tenant, links),
    tenant.list(POD, { metadataOnly: true, ...withTimeout() }),
  ]);
  const labelsOf = ({ metadata }: KubeObject): Labels | undefined => metadata.labels;
  return {
    permissions: clusterPermissions(scope.config, functions, tenant.name),
    user,
    namespaces: namespaces.map((namespace) => ({
      ...namespace.metadata,
      isLent: links.some((link) => coversNamespace(link, namespace)),
    })),
    labels: { nodes: mirrors.map(labelsOf), pods: pods.map(labelsOf) },
  };
}

/** A webhook that covers everything and is down may refuse even this. */
async function userIn(tenant: KubeClient): Promise<string> {
  const apiVersion = "authentication.k8s.io/v1";
  const options = { body: { apiVersion, kind: "SelfSubjectReview" }, repeatable: true, ...withTimeout() };
  const review = await tenant
    .request<{ status: { userInfo: { username: string } } }>("POST", `/apis/${apiVersion}/selfsubjectreviews`, options)
    .catch(() => undefined);
  return review?.status.userInfo.username ?? "PODFERRY'S USER";
}
