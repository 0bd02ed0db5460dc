import type { Pod } from "podferry";
import { conditionOf } from "podferry/k8s";

/** When the pod got its node, in epoch milliseconds. */
export function boundAt(pod: Pod): number {
  return Date.parse(conditionOf(pod, "PodScheduled")?.lastTransitionTime ?? pod.metadata.creationTimestamp ?? "");
}
