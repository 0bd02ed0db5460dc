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

interface Explanation {
  reason: string;
  message: string;
}

const OUR_REASONS: (string | undefined)[] = Object.values(REASON);

/** A verdict and a host pod arrive separately, so the verdict may describe a state that the pod has already left. */
export function stillHolds({ reason }: Explanation, hostPod: Pod | undefined): boolean {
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

/** The pod's status with the reason and message that say why it is held up, or with podferry's earlier ones removed. */
export function heldUp({ status = {} }: Pod, explanation: Explanation | undefined): PodStatus {
  return explanation || OUR_REASONS.includes(status.reason)
    ? { ...status, reason: explanation?.reason, message: explanation?.message }
    : status;
}

export function disrupted(pod: Pod, { reason, message }: Explanation, now: Date): PodStatus {
  const { status = {} } = pod;
  if (conditionOf(pod, "DisruptionTarget")?.status === "True") return status;
  const others = (status.conditions ?? []).filter(({ type }) => type !== "DisruptionTarget");
  const disruption = { type: "DisruptionTarget", status: "True", reason, message, lastTransitionTime: timestamp(now) };
  return { ...status, conditions: [...others, disruption] };
}

/**
 * The final status of a pod whose host pod is gone: the host pod's last phase if that was terminal, and otherwise
 * `Failed`.
 */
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
