import { matchesLabelSelector, type Node, type PodSpec, tolerates } from "../../../shared/k8s/mod.ts";

/** Whether a pod's node selector, affinity and tolerations let it run on the node. Resources are not looked at. */
export function fitsOn(spec: PodSpec, node: Node): boolean {
  return selects(spec, node) && toleratesAll(spec, node);
}

function selects({ nodeName, nodeSelector = {}, affinity }: PodSpec, { metadata: { name, labels } }: Node): boolean {
  if (nodeName && nodeName !== name) return false;
  if (Object.entries(nodeSelector).some(([key, value]) => labels?.[key] !== value)) return false;
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  if (!terms) return true;
  return terms.some(({ matchExpressions = [], matchFields = [] }) => {
    // An empty term selects no node.
    if (matchExpressions.length + matchFields.length === 0) return false;
    const hasLabels = matchesLabelSelector({ matchExpressions }, labels);
    return hasLabels && matchesLabelSelector({ matchExpressions: matchFields }, { "metadata.name": name });
  });
}

/** Kubernetes' own taints come and go, and it gives a DaemonSet's pods tolerations for them. */
function toleratesAll({ tolerations = [] }: PodSpec, { spec }: Node): boolean {
  return (spec?.taints ?? [])
    .filter(({ key, effect }) => effect !== "PreferNoSchedule" && !key.startsWith("node.kubernetes.io/"))
    .every((taint) => tolerations.some((toleration) => tolerates(toleration, taint)));
}
