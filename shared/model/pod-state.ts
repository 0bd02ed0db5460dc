import { LABEL } from "./marks.ts";
import type { Container, Node, Pod, PodCondition, PodSpec } from "./objects.ts";

export function isFinished({ status }: Pod): boolean {
  return status?.phase === "Succeeded" || status?.phase === "Failed";
}

export function isTerminating({ metadata }: Pod): boolean {
  return metadata.deletionTimestamp !== undefined;
}

/** Whether a kubelet has reported on the pod. On a tenant pod, that is the lasting record that it had a host pod. */
export function wasSeen({ status }: Pod): boolean {
  if (!status) return false;
  const reported = status.startTime ?? status.containerStatuses?.[0] ?? status.initContainerStatuses?.[0];
  return reported !== undefined || (status.phase ?? "Pending") !== "Pending";
}

export function conditionOf({ status }: Pod, type: string): PodCondition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

export function isReady({ status }: Pod | Node): boolean {
  return status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

export function isDaemonSetPod({ metadata }: Pod): boolean {
  return metadata.ownerReferences?.some(({ kind, controller }) => controller && kind === "DaemonSet") ?? false;
}

export function isHostPodOf(tenantPod: Pod, hostPod: Pod | undefined): boolean {
  return hostPod !== undefined && hostPod.metadata.labels?.[LABEL.tenantUid] === tenantPod.metadata.uid;
}

/** The host scheduler's reason, while it finds no room for the pod. A pod that is gated has not been tried. */
export function whyUnschedulable(pod: Pod): string | undefined {
  const scheduled = conditionOf(pod, "PodScheduled");
  const stuck = !pod.spec.nodeName && scheduled?.status === "False" && scheduled.reason === "Unschedulable";
  return stuck ? (scheduled.message ?? "it is unschedulable") : undefined;
}

export function schedulingGatesOf({ spec }: Pod): string[] {
  return spec.schedulingGates?.map(({ name }) => name) ?? [];
}

export function allContainers({ initContainers = [], containers, ephemeralContainers = [] }: PodSpec): Container[] {
  return [...initContainers, ...containers, ...ephemeralContainers];
}
