import { messageOf } from "../diagnostics/mod.ts";
import {
  checkPodShape,
  conditionOf,
  formatSelector,
  isDaemonSetPod,
  type Labels,
  matchesSelector,
  type Namespace,
  type Node,
  type Pod,
  type PodSpec,
  strategicMerge,
  wasSeen,
} from "../k8s/mod.ts";
import { ANNOTATION, LABEL, REASON, Refusal, TAINT } from "../protocol/mod.ts";
import type { LinkConfig } from "./link.ts";
import { parsePodPatch } from "./pod-patch.ts";

export interface Surroundings {
  mirror: Node;
  namespaceLabels?: Labels;
}

/** The affinity that keeps a pod off all mirrors, as one line of YAML for a message. */
export const KEEP_OFF_MIRRORS = `affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: [{ key: ${LABEL.host}, operator: DoesNotExist }] }] } } }`;

/** Whether the link covers a tenant namespace. Under a selector, one that is not known yet is not covered. */
export function coversNamespace({ pods }: LinkConfig, namespace: Namespace | undefined): boolean {
  if (!pods.namespaces) return true;
  return namespace !== undefined && matchesSelector(pods.namespaces, namespace.metadata.labels);
}

/** Why the tenant keeps a pod at home although it is bound to a mirror. A pod that already ran there stays forwarded. */
export function whyNotForwarded(pod: Pod, around: Surroundings, { pods }: LinkConfig): string | undefined {
  if (hasRun(pod)) return undefined;
  const { namespace } = pod.metadata;
  if (pods.namespaces && !matchesSelector(pods.namespaces, around.namespaceLabels)) {
    return `namespace ${namespace} does not match the link's pods.namespaces (${formatSelector(pods.namespaces)})`;
  }
  if (isDaemonSetPod(pod) && namespace === "kube-system" && !pods.systemDaemonSets) {
    return "DaemonSets of kube-system are forwarded only where the link sets pods.systemDaemonSets";
  }
  if (around.mirror.spec?.taints?.some(isOptIn) && !hasOptedIn(pod)) {
    return `a pod runs on this mirror only if it tolerates the taint ${TAINT.optIn} by its key, or selects ${LABEL.host}`;
  }
  return undefined;
}

/**
 * Whether a kubelet has reported on the pod. Unlike `wasSeen`, it does not go by the phase Failed, which a pod that
 * never left its tenant also gets when it is deleted.
 */
export function hasRun(pod: Pod): boolean {
  const { status } = pod;
  return wasSeen(status?.phase === "Failed" ? { ...pod, status: { ...status, phase: "Pending" } } : pod);
}

export function isOptIn({ key }: { key?: string }): boolean {
  return key === TAINT.optIn;
}

/** A toleration of every taint was not written with another cluster in mind, so it does not count. */
function hasOptedIn(pod: Pod): boolean {
  return Boolean(pod.spec.tolerations?.some(isOptIn)) || selectsMirrors(pod.spec) || hasPresetNode(pod);
}

function selectsMirrors({ nodeSelector, affinity }: PodSpec): boolean {
  if (nodeSelector?.[LABEL.host] !== undefined) return true;
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  return terms
    .flatMap(({ matchExpressions }) => matchExpressions ?? [])
    .some(({ key, operator }) => key === LABEL.host && (operator === "In" || operator === "Exists"));
}

/** A binding sets the node and the PodScheduled condition together. A DaemonSet names every node, and so chooses none. */
function hasPresetNode(pod: Pod): boolean {
  return conditionOf(pod, "PodScheduled") === undefined && !isDaemonSetPod(pod);
}

/** The pod as its owner wants it on the host: patched by its own annotation, but still the same pod on the same node. */
export function withOwnPatch(pod: Pod, { pods }: LinkConfig): Pod {
  const text = pod.metadata.annotations?.[ANNOTATION.patch];
  if (text === undefined || !pods.patchAnnotation) return pod;
  try {
    const { metadata, spec } = checkPodShape(strategicMerge(pod, parsePodPatch(text)));
    const { nodeName, serviceAccountName } = pod.spec;
    return {
      ...pod,
      metadata: { ...pod.metadata, labels: metadata?.labels, annotations: metadata?.annotations },
      spec: { ...spec, nodeName, serviceAccountName },
    };
  } catch (error) {
    throw new Refusal(REASON.invalidPatch, `the patch in ${ANNOTATION.patch} is not valid: ${messageOf(error)}`);
  }
}
