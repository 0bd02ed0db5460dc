import {
  type AnyObject,
  conditionOf,
  EVENT,
  isKind,
  isReady,
  isTerminating,
  type KubeObject,
  NODE,
  POD,
  type Pod,
} from "../../../shared/k8s/mod.ts";
import { COPY_RECEIPT, LENT_CLASSES, NODE_VIEW, POD_VERDICT } from "../../../shared/protocol/mod.ts";

/** An object's state in a few words. Another site may have sent a malformed object, which must not end a listing. */
export function summaryOf(object: KubeObject): string {
  try {
    return describe(object);
  } catch {
    return "malformed";
  }
}

function describe(object: KubeObject): string {
  if (isKind(POD, object)) {
    const state = [podState(object), podProblem(object)].filter(Boolean).join(": ");
    return [state, podDisruption(object)].filter(Boolean).join("; ");
  }
  if (isKind(POD_VERDICT, object)) return explained(object);
  if (isKind(EVENT, object)) return explained(object);
  if (isKind(LENT_CLASSES, object)) return object.classes.map(({ name }) => name).join(", ") || "none";
  if (isKind(COPY_RECEIPT, object)) return object.refusal ? explained(object.refusal) : "copied";
  if (isKind(NODE_VIEW, object)) return object.lent ? readiness(object, object.lent.cordoned) : "not lent";
  if (isKind(NODE, object)) return readiness(object, object.spec?.unschedulable);
  const { phase } = ((object as AnyObject).status ?? {}) as { phase?: unknown };
  return typeof phase === "string" ? phase : "";
}

export function podState(pod: Pod): string {
  const words = [pod.status?.phase ?? "Pending", isReady(pod) && "Ready", isTerminating(pod) && "terminating"];
  return words.filter(Boolean).join(", ");
}

/** What the pod's own status says is wrong, or is not done yet. */
export function podProblem(pod: Pod): string | undefined {
  const { status = {} } = pod;
  if (status.reason || status.message) return explained(status);
  const scheduled = conditionOf(pod, "PodScheduled");
  if (scheduled?.status === "False") return explained(scheduled);
  for (const { name, state } of [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])]) {
    if (state?.waiting) return `container ${name} waits: ${explained(state.waiting)}`;
    if (state?.terminated?.exitCode) return `container ${name} exited with ${state.terminated.exitCode}`;
  }
  return undefined;
}

/** Why the pod is being removed against its owner's will: a preemption, an eviction, a taint or a lost node. */
export function podDisruption(pod: Pod): string | undefined {
  const condition = conditionOf(pod, "DisruptionTarget");
  return condition?.status === "True" ? `disrupted: ${explained(condition)}` : undefined;
}

export function explained({ reason, message }: { reason?: string; message?: string }): string {
  return [reason, message].filter(Boolean).join(": ");
}

function readiness(node: Parameters<typeof isReady>[0], isCordoned?: boolean): string {
  return `${isReady(node) ? "Ready" : "NotReady"}${isCordoned ? ", cordoned" : ""}`;
}
