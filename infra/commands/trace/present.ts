import { messageOf } from "../../../shared/diagnostics/mod.ts";
import {
  isFinished,
  isReady,
  isTerminating,
  keyOf,
  NODE,
  type ObjectName,
  POD,
  type Pod,
} from "../../../shared/k8s/mod.ts";
import { hostNamespace, isHostPodOf, type LinkConfig } from "../../../shared/policy/mod.ts";
import { LABEL } from "../../../shared/protocol/mod.ts";
import { explained, podProblem, podState } from "../history/mod.ts";
import { type Scope, withTimeout } from "../inspect/mod.ts";
import { type ClaimTrace, traceClaims } from "./claims.ts";

/** A pod as its clusters show it now. */
export interface Present {
  tenant: string;
  tenantPod?: Pod;
  /** The pod names a node that the tenant does not have. */
  lacksNode: boolean;
  link?: LinkConfig;
  hostPod?: Pod;
  claims: ClaimTrace[];
  /** Why a cluster could not be asked, by its name. */
  unasked: Map<string, string>;
}

export async function presentOf(scope: Scope, tenant: string, name: Required<ObjectName>): Promise<Present> {
  const unasked = new Map<string, string>();
  const ask = async <T>(cluster: string, read: (client: ReturnType<Scope["client"]>) => Promise<T>) => {
    try {
      if (!scope.sees(cluster)) throw new Error(`--cluster leaves ${cluster} out`);
      return await read(scope.client(cluster));
    } catch (error) {
      unasked.set(cluster, messageOf(error));
      return;
    }
  };
  const tenantPod = await ask(tenant, (client) => client.get(POD, name, withTimeout()));
  const nodeName = tenantPod?.spec.nodeName;
  const node = nodeName
    ? await ask(tenant, (client) => client.get(NODE, { name: nodeName }, withTimeout()))
    : undefined;
  const links = scope.links.filter((link) => link.tenant === tenant);
  const ofMirror = links.find(({ host }) => host === node?.metadata.labels?.[LABEL.host]);
  // Without a mirror to go by, any host may still have the pod.
  const isNotOnMirror = tenantPod && (node || !nodeName);
  const possibleLinks = isNotOnMirror ? [] : links;
  const candidates = ofMirror ? [ofMirror] : possibleLinks;
  const onHost = { ...name, namespace: hostNamespace(tenant, name.namespace) };
  const hostPods = await Promise.all(
    candidates.map(({ host }) => ask(host, (client) => client.get(POD, onHost, withTimeout()))),
  );
  const at = hostPods.findIndex(Boolean);
  const lacksNode = Boolean(nodeName) && !node && !unasked.has(tenant);
  const claims = await traceClaims(scope, tenant, tenantPod);
  return { tenant, tenantPod, lacksNode, link: ofMirror ?? candidates[at], hostPod: hostPods[at], claims, unasked };
}

/** A line for each side. */
export function describePresent({ tenant, tenantPod, link, hostPod, unasked }: Present): Record<string, string> {
  const state = (pod: Pod): string => `${podState(pod)}${pod.spec.nodeName ? `, on ${pod.spec.nodeName}` : ""}`;
  const onHost = hostPod ? `${state(hostPod)}, as ${keyOf(hostPod.metadata)}` : "no host pod";
  return {
    [tenant]: tenantPod ? state(tenantPod) : "no such pod",
    ...(link && { [link.host]: onHost }),
    ...Object.fromEntries([...unasked].map(([cluster, why]) => [cluster, `unknown: ${why}`])),
  };
}

/** What must happen next, as far as the clusters tell; nothing for a pod that is where it should be. */
export function awaited(present: Present): string | undefined {
  const { tenant, tenantPod, lacksNode, link, hostPod, claims, unasked } = present;
  if (!tenantPod) {
    if (hostPod && unasked.has(tenant)) return awaitedOnHost(hostPod, link?.host);
    return hostPod && `the host pod to ${isTerminating(hostPod) ? "stop" : "be deleted by pod-forward"}`;
  }
  const problem = podProblem(tenantPod);
  if (isTerminating(tenantPod)) return awaitedDeletion(tenantPod, hostPod);
  if (isFinished(tenantPod)) return undefined;
  const ofClaim = hostPod ? undefined : claims.find(({ waitingFor }) => waitingFor)?.waitingFor;
  if (!tenantPod.spec.nodeName) {
    // A pod that fits no node leaves its claims with none selected, and then they are not the cause.
    const scheduler = `${tenant}'s scheduler${problem ? `: ${problem}` : ""}`;
    return ofClaim && problem ? `${scheduler}; and ${ofClaim}` : (ofClaim ?? scheduler);
  }
  if (ofClaim && link) return ofClaim;
  if (lacksNode) return `${tenantPod.spec.nodeName}, which is no node or mirror of ${tenant}`;
  if (!link || unasked.has(link.host)) return problem;
  if (!hostPod) return problem ?? "pod-forward to make the host pod";
  if (!isHostPodOf(tenantPod, hostPod)) return `an earlier pod of that name to leave ${link.host}`;
  const isBehind = podState(hostPod) !== podState(tenantPod);
  return awaitedOnHost(hostPod, link.host) ?? (isBehind ? "status-reflect to report the host pod's status" : problem);
}

function awaitedOnHost(hostPod: Pod, host = "the host"): string | undefined {
  if (isReady(hostPod) || isFinished(hostPod)) return undefined;
  const { nodeName } = hostPod.spec;
  const unready = hostPod.status?.conditions?.find(({ type, status }) => type === "Ready" && status === "False");
  const why = podProblem(hostPod) ?? (unready && explained(unready));
  return `${nodeName ? `${host}'s node ${nodeName}` : `${host}'s scheduler`}${why ? `: ${why}` : ""}`;
}

function awaitedDeletion({ metadata: { finalizers } }: Pod, hostPod: Pod | undefined): string {
  if (hostPod) return isTerminating(hostPod) ? "the host pod to stop" : "pod-forward to delete the host pod";
  return finalizers?.length ? `its finalizers: ${finalizers.join(", ")}` : "its deletion to be finished";
}
