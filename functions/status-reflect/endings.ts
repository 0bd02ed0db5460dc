// The statuses that podferry gives a pod itself, where no kubelet does.

import { isFinished, type Pod } from "podferry";
import {
  type ContainerStatus,
  conditionOf,
  type PodStatus,
  schedulingGatesOf,
  timestamp,
  wasSeen,
  whyUnschedulable,
} from "podferry/k8s";
import { REASON } from "podferry/policy";
import { reflected } from "./reflected.ts";

interface Cause {
  reason: string;
  message: string;
}

const OUR_REASONS: (string | undefined)[] = Object.values(REASON);

/** A verdict and a host pod come by different ways, so the verdict may be about a state that the pod has left. */
export function stillHolds({ reason }: Cause, hostPod: Pod | undefined): boolean {
  switch (reason) {
    case REASON.unschedulable:
      return hostPod !== undefined && whyUnschedulable(hostPod) !== undefined;
    case REASON.gated:
      return hostPod !== undefined && schedulingGatesOf(hostPod).length > 0;
    case REASON.noToken:
      return true;
    default:
      return hostPod === undefined;
  }
}

/** With the cause that holds the pod up, or without the one that did. */
export function heldUp({ status = {} }: Pod, cause: Cause | undefined): PodStatus {
  return cause || OUR_REASONS.includes(status.reason)
    ? { ...status, reason: cause?.reason, message: cause?.message }
    : status;
}

export function disrupted(pod: Pod, { reason, message }: Cause, now: Date): PodStatus {
  const { status = {} } = pod;
  if (conditionOf(pod, "DisruptionTarget")?.status === "True") return status;
  const others = (status.conditions ?? []).filter(({ type }) => type !== "DisruptionTarget");
  const mark = { type: "DisruptionTarget", status: "True", reason, message, lastTransitionTime: timestamp(now) };
  return { ...status, conditions: [...others, mark] };
}

/** For a pod whose host pod is gone: the host pod's last phase if that was an end, and else `Failed`. */
export function ended(tenantPod: Pod, last: Pod | undefined, now: Date): PodStatus {
  if (isFinished(tenantPod)) return tenantPod.status ?? {};
  const status = last && wasSeen(last) ? reflected(tenantPod, last, false) : (tenantPod.status ?? {});
  if (last && isFinished(last)) return status;
  const lastTransitionTime = timestamp(now);
  return {
    ...status,
    phase: "Failed",
    conditions: status.conditions?.map((condition) =>
      ["Ready", "ContainersReady"].includes(condition.type) && condition.status === "True"
        ? { type: condition.type, status: "False", reason: "PodFailed", lastTransitionTime }
        : condition,
    ),
    containerStatuses: status.containerStatuses?.map(stopped),
    initContainerStatuses: status.initContainerStatuses?.map(stopped),
  };
}

/** The exit code and reason are those that a kubelet gives a container whose end it did not see. */
function stopped(container: ContainerStatus): ContainerStatus {
  if (!container.state?.running) return container;
  const { startedAt } = container.state.running;
  const message = "The host pod was removed before the container's end was reported";
  const terminated = { exitCode: 137, reason: "ContainerStatusUnknown", message, startedAt };
  return { ...container, ready: false, started: false, state: { terminated } };
}
