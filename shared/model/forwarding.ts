import { messageOf, Refusal } from "./errors.ts";
import type { LinkConfig } from "./link.ts";
import { ANNOTATION, TAINT } from "./marks.ts";
import type { Labels, Node, Pod } from "./objects.ts";
import { parsePodPatch } from "./pod-patch.ts";
import { checkPodShape } from "./pod-shape.ts";
import { isDaemonSetPod, wasSeen } from "./pod-state.ts";
import { formatSelector, matchesSelector } from "./selector.ts";
import { strategicMerge } from "./strategic-merge.ts";
import { REASON } from "./verdicts.ts";

export interface Surroundings {
  mirror: Node;
  namespaceLabels?: Labels;
}

/** Why the tenant keeps a pod at home although it is bound to a mirror. A pod that already ran there stays forwarded. */
export function whyNotForwarded(pod: Pod, around: Surroundings, { pods }: LinkConfig): string | undefined {
  if (wasSeen(pod)) return undefined;
  const { namespace } = pod.metadata;
  if (pods.namespaces && !matchesSelector(pods.namespaces, around.namespaceLabels)) {
    return `namespace ${namespace} does not match the link's pods.namespaces (${formatSelector(pods.namespaces)})`;
  }
  if (!isDaemonSetPod(pod)) return undefined;
  if (namespace === "kube-system" && !pods.systemDaemonSets) {
    return "DaemonSets of kube-system are forwarded only where the link sets pods.systemDaemonSets";
  }
  const optIn = ({ key }: { key?: string }): boolean => key === TAINT.optIn;
  if (around.mirror.spec?.taints?.some(optIn) && !pod.spec.tolerations?.some(optIn)) {
    return `a DaemonSet runs on this mirror only if it tolerates the taint ${TAINT.optIn} by its key`;
  }
  return undefined;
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
