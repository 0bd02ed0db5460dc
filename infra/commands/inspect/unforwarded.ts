import { controllerOf, keyOf, type Pod } from "../../../shared/k8s/mod.ts";
import { KEEP_OFF_MIRRORS } from "../../../shared/policy/mod.ts";
import { REASON } from "../../../shared/protocol/mod.ts";
import { counted } from "../terminal/mod.ts";

export const HOW_TO_KEEP_OFF = `to keep a workload off mirrors, put this in its pods' spec: ${KEEP_OFF_MIRRORS}`;

/** A workload of a tenant that has pods on mirrors, which the link does not forward. */
export interface UnforwardedWorkload {
  /** Such as `DaemonSet kube-system/kube-proxy`. */
  workload: string;
  pods: number;
  why: string;
}

export function unforwardedWorkloads(podsOnMirrors: Pod[]): UnforwardedWorkload[] {
  const found = new Map<string, UnforwardedWorkload>();
  for (const pod of podsOnMirrors) {
    if (pod.status?.reason !== REASON.notForwarded) continue;
    const workload = workloadOf(pod);
    found.set(workload, { workload, pods: (found.get(workload)?.pods ?? 0) + 1, why: pod.status.message ?? "" });
  }
  return [...found.values()].sort((one, other) => one.workload.localeCompare(other.workload));
}

/** The object to edit. A Deployment names each ReplicaSet after itself and a hash, which is also a label of the pods. */
function workloadOf(pod: Pod): string {
  const { namespace, labels } = pod.metadata;
  const { kind, name } = controllerOf(pod) ?? { ...pod.metadata, kind: "Pod" };
  const hash = `-${labels?.["pod-template-hash"]}`;
  if (kind !== "ReplicaSet" || !name.endsWith(hash)) return `${kind} ${keyOf({ namespace, name })}`;
  return `Deployment ${keyOf({ namespace, name: name.slice(0, -hash.length) })}`;
}

export function describeUnforwarded({ workload, pods, why }: UnforwardedWorkload): string {
  return `${workload} has ${counted(pods, "unforwarded pod")} on mirrors${harmOf(workload)}: ${why}`;
}

export function harmOf(workload: string): string {
  return workload.startsWith("DaemonSet ") ? ", which blocks its rollouts" : "";
}
