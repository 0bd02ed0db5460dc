// Predicts which of a tenant's DaemonSets will put a pod on a mirror that the link does not forward.
import {
  type Kind,
  type KubeObject,
  type Labels,
  matchesSelector,
  type Node,
  POD,
  type Pod,
  type PodSpec,
  type Requirement,
  tolerates,
} from "../../../shared/k8s/mod.ts";
import { type LinkConfig, whyNotForwarded } from "../../../shared/policy/mod.ts";

export type DaemonSet = KubeObject & { spec: { template: { spec: PodSpec } } };
export const DAEMON_SET: Kind<DaemonSet> = { apiVersion: "apps/v1", kind: "DaemonSet" };

interface Tenant {
  link: LinkConfig;
  mirrors: Node[];
  namespaceLabels?: Labels;
}

/** Why a pod of the DaemonSet would stay Pending on one of the mirrors, if one would. */
export function whyStuck(
  { metadata, spec: { template } }: DaemonSet,
  { link, mirrors, namespaceLabels }: Tenant,
): string | undefined {
  const ownerReferences = [{ ...DAEMON_SET, name: metadata.name, uid: metadata.uid ?? "", controller: true }];
  const pod: Pod = { ...POD, metadata: { ...metadata, ownerReferences }, spec: template.spec };
  return mirrors
    .filter((mirror) => selects(pod.spec, mirror) && toleratesAll(pod.spec, mirror))
    .map((mirror) => whyNotForwarded(pod, { mirror, namespaceLabels }, link))
    .find((why) => why !== undefined);
}

function selects({ nodeName, nodeSelector = {}, affinity }: PodSpec, { metadata: { name, labels } }: Node): boolean {
  if (nodeName && nodeName !== name) return false;
  if (Object.entries(nodeSelector).some(([key, value]) => labels?.[key] !== value)) return false;
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  if (!terms) return true;
  return terms.some(({ matchExpressions = [], matchFields = [] }) => {
    // An empty term selects no node.
    if (matchExpressions.length + matchFields.length === 0) return false;
    return allHold(matchExpressions, labels) && allHold(matchFields, { "metadata.name": name });
  });
}

function allHold(
  requirements: { key: string; operator: string; values?: string[] }[],
  labels: Labels | undefined,
): boolean {
  return matchesSelector(
    requirements.map(({ values = [], ...rest }) => ({ ...rest, values }) as Requirement),
    labels,
  );
}

/** Kubernetes' own taints come and go, and it gives a DaemonSet's pods tolerations for them. */
function toleratesAll({ tolerations = [] }: PodSpec, { spec }: Node): boolean {
  return (spec?.taints ?? [])
    .filter(({ key, effect }) => effect !== "PreferNoSchedule" && !key.startsWith("node.kubernetes.io/"))
    .every((taint) => tolerations.some((toleration) => tolerates(toleration, taint)));
}
