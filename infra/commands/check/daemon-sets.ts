// Predicts which of a tenant's DaemonSets will put a pod on a mirror that the link does not forward.
import {
  type Kind,
  type KubeObject,
  type Labels,
  type Node,
  POD,
  type Pod,
  type PodSpec,
} from "../../../shared/k8s/mod.ts";
import { type LinkConfig, whyNotForwarded } from "../../../shared/policy/mod.ts";
import { fitsOn } from "../inspect/mod.ts";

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
    .filter((mirror) => fitsOn(pod.spec, mirror))
    .map((mirror) => whyNotForwarded(pod, { mirror, namespaceLabels }, link))
    .find((why) => why !== undefined);
}
