import { type Found, isFinished, isTerminating, type Pod } from "podferry";
import { conditionOf, wasSeen } from "podferry/k8s";
import { isHostPodOf } from "podferry/policy";

export type Step =
  | { do: "nothing" }
  | { do: "reflect"; hostPod: Pod }
  | { do: "explain"; hostPod?: Pod }
  /** The host took the pod away. */
  | { do: "disrupt"; hostPod?: Pod }
  | { do: "finish"; last?: Pod };

const NOTHING: Step = { do: "nothing" };

/**
 * What to do to a tenant pod, given its host pod. It is pure. pod-forward's `nextStep` is its counterpart on the host.
 */
export function nextStep(tenantPod: Pod, onHost: Found<Pod>): Step {
  if (onHost.state === "unknown") return NOTHING;
  const [hostPod, last] = [onHost.object, onHost.last].map((pod) => (isHostPodOf(tenantPod, pod) ? pod : undefined));
  const reported = (pod: Pod | undefined): Step =>
    pod && isAhead(pod, tenantPod) ? { do: "reflect", hostPod: pod } : NOTHING;

  if (isTerminating(tenantPod)) {
    if (hostPod) return reported(hostPod);
    const onlyFinalizersAreLeft = isFinished(tenantPod) && tenantPod.metadata.deletionGracePeriodSeconds === 0;
    return onlyFinalizersAreLeft ? NOTHING : { do: "finish", last };
  }
  if (isFinished(tenantPod)) return reported(hostPod);
  const known = hostPod ?? last;
  if (!known) return wasSeen(tenantPod) ? { do: "disrupt" } : { do: "explain" };
  if (endedByItself(known)) return reported(known);
  if (last || isTerminating(known)) return { do: "disrupt", hostPod: known };
  return wasSeen(known) || wasSeen(tenantPod) ? reported(known) : { do: "explain", hostPod };
}

/** Status never moves backwards: neither to before the kubelet's first report, nor out of a terminal phase. */
function isAhead(hostPod: Pod, tenantPod: Pod): boolean {
  return wasSeen(hostPod) && (!isFinished(tenantPod) || hostPod.status?.phase === tenantPod.status?.phase);
}

/**
 * Whether the pod finished on its own. A kubelet also gives a terminal phase to a pod that it stops for a deletion, and
 * that phase is not the workload's result.
 */
function endedByItself(pod: Pod): boolean {
  const { deletionTimestamp, deletionGracePeriodSeconds = 0 } = pod.metadata;
  if (!isFinished(pod) || !deletionTimestamp) return isFinished(pod);
  const deletedAt = Date.parse(deletionTimestamp) - deletionGracePeriodSeconds * 1000;
  const ends = (pod.status?.containerStatuses ?? []).map(
    ({ state }) => Date.parse(state?.terminated?.finishedAt ?? "") || 0,
  );
  const endedAt = ends.reduce((latest, end) => Math.max(latest, end), 0);
  if (endedAt > deletedAt) return false;
  // Timestamps are whole seconds, and a kubelet's final delete moves `deletionTimestamp`, so the pod's other fields
  // decide. `status.reason` is set when a kubelet has found a failure.
  if (pod.status?.reason) return true;
  if (conditionOf(pod, "DisruptionTarget")?.status === "True" || knewOfDeletion(pod)) return false;
  return pod.spec.restartPolicy !== "Always" || (endedAt > 0 && endedAt < deletedAt);
}

/** A deletion raises a pod's generation, and since Kubernetes 1.34 a kubelet says which one it reports on. */
function knewOfDeletion({ metadata: { generation }, status }: Pod): boolean {
  return generation !== undefined && status?.observedGeneration === generation;
}
