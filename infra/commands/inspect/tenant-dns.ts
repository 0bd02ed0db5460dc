import { DNS_LABELS, DNS_NAME } from "../../../functions/tenant-dns/objects.ts";
import { messageOf } from "../../../shared/diagnostics/mod.ts";
import {
  DEPLOYMENT,
  type Deployment,
  isReady,
  isTerminating,
  POD,
  type Pod,
  SERVICE,
  whyUnschedulable,
} from "../../../shared/k8s/mod.ts";
import { type LinkConfig, systemNamespace } from "../../../shared/policy/mod.ts";
import { counted } from "../terminal/mod.ts";
import { type Scope, withTimeout } from "./scope.ts";

/** A tenant's DNS on one host. `frozen` is one that stays after `dns` is turned off, and `absent` one not made yet. */
export interface TenantDns {
  link: string;
  namespace: string;
  state: "ready" | "degraded" | "down" | "absent" | "frozen" | "unknown";
  pods?: { ready: number; wanted: number };
  /** Set unless it is `ready`. */
  problem?: { why: string; fix: string };
}

/** Unset where the link has no DNS, or `--cluster` leaves its host out. It never throws. */
export async function tenantDnsOf(link: LinkConfig, scope: Scope): Promise<TenantDns | undefined> {
  if (!scope.sees(link.host)) return undefined;
  const namespace = systemNamespace(link.tenant);
  const name = { namespace, name: DNS_NAME };
  try {
    const host = scope.client(link.host);
    // Without `dns`, podferry may read Services, but no Deployment.
    if (!link.dns) return (await host.get(SERVICE, name, withTimeout())) && frozen(link);
    const labelSelector = Object.entries(DNS_LABELS)
      .map((label) => label.join("="))
      .join();
    const [deployment, pods] = await Promise.all([
      host.get(DEPLOYMENT, name, withTimeout()),
      host.list(POD, { namespace, labelSelector, ...withTimeout() }),
    ]);
    return judgeDns(link, deployment, pods);
  } catch (error) {
    const problem = { why: messageOf(error), fix: `"podferry check --cluster ${link.host}" names what is lacking` };
    return link.dns && { link: link.name, namespace, state: "unknown", problem };
  }
}

export function judgeDns(link: LinkConfig, deployment: Deployment | undefined, all: Pod[]): TenantDns {
  const namespace = systemNamespace(link.tenant);
  const about = { link: link.name, namespace };
  if (!deployment) {
    const fix = `see that "podferry up" runs at both sites, and what "podferry status" says of tenant-dns`;
    return { ...about, state: "absent", problem: { why: `${link.host} has no Deployment for it yet`, fix } };
  }
  const lasting = all.filter((pod) => !isTerminating(pod));
  const pods = { ready: lasting.filter(isReady).length, wanted: link.dns?.replicas ?? 0 };
  if (pods.ready >= pods.wanted) return { ...about, state: "ready", pods };
  const unready = lasting.find((pod) => !isReady(pod));
  const refusal = deployment.status?.conditions?.find(({ type }) => type === "ReplicaFailure")?.message;
  const why =
    refusal ?? (unready ? `${unready.metadata.name}: ${whyNotReady(unready)}` : "too few pods have been made");
  const fix = `in ${link.host}, run: kubectl describe deployments,pods -n ${namespace}; an image that cannot be pulled is set by dns.image`;
  return { ...about, state: pods.ready > 0 ? "degraded" : "down", pods, problem: { why, fix } };
}

export function describeDns({ state, pods, problem }: TenantDns): string {
  const figures = pods ? `, with ${pods.ready} of ${counted(pods.wanted, "pod")} ready` : "";
  return `the tenant's DNS is ${state}${figures}${problem ? `: ${problem.why}` : ""}`;
}

function frozen({ name, tenant, host }: LinkConfig): TenantDns {
  const namespace = systemNamespace(tenant);
  const why = "dns is off, so it stays for the pods that were started with it, and learns of no new namespace";
  const fix = `turn dns on again, or replace those pods and then, in ${host}, run: kubectl delete namespace ${namespace}`;
  return { link: name, namespace, state: "frozen", problem: { why, fix } };
}

function whyNotReady(pod: Pod): string {
  const { phase = "Pending", message, containerStatuses = [] } = pod.status ?? {};
  const waiting = containerStatuses.find(({ state }) => state?.waiting)?.state?.waiting;
  if (waiting) return [waiting.reason, waiting.message].filter(Boolean).join(": ");
  return whyUnschedulable(pod) ?? message ?? `it is ${phase}, and not Ready`;
}
