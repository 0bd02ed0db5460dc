import { EVENT, type KubeEvent, type Link, POD, type Pod } from "podferry";
import { timestamp } from "podferry/k8s";
import { boundedMessage, digest, hostNamespace, type PodVerdict, pinnedNodeOf, shortened } from "podferry/policy";

export function eventOfHost(source: KubeEvent, pod: Pod, hostPod: Pod, link: Link): KubeEvent {
  const { namespace = "", uid = "" } = pod.metadata;
  const { related, ...fields } = source;
  const names = new Map([
    [hostNamespace(link.tenant, namespace), namespace],
    [hostPod.metadata.uid ?? "", uid],
  ]);
  const node = pinnedNodeOf(hostPod);
  const withTenantNames = (text: string | undefined): string | undefined => {
    if (text === undefined) return undefined;
    // A node's name may be short, so only a whole word counts.
    let result = text.replace(/\w([\w.-]*\w)?/g, (word) => (word === node ? (pod.spec.nodeName ?? word) : word));
    for (const [onHost, inTenant] of names) if (onHost) result = result.replaceAll(onHost, inTenant);
    return boundedMessage(result);
  };
  return {
    ...fields,
    metadata: { namespace, name: nameFor(pod, source.metadata.uid) },
    involvedObject: { ...referenceTo(pod), fieldPath: source.involvedObject.fieldPath },
    message: withTenantNames(source.message),
    source: source.source && { ...source.source, host: withTenantNames(source.source.host) },
    reportingInstance: withTenantNames(source.reportingInstance),
  };
}

export function eventOfVerdict(
  { reason, message, since }: Pick<PodVerdict, "reason" | "message" | "since">,
  pod: Pick<Pod, "metadata">,
  now: Date,
): KubeEvent {
  return {
    ...EVENT,
    metadata: { namespace: pod.metadata.namespace, name: nameFor(pod, `${reason} ${message}`) },
    involvedObject: referenceTo(pod),
    type: "Warning",
    reason,
    message: boundedMessage(message),
    source: { component: "podferry" },
    count: 1,
    firstTimestamp: timestamp(new Date(since)),
    lastTimestamp: timestamp(now),
  };
}

/** The same source always gives the same name, which makes the write idempotent. */
function nameFor({ metadata }: Pick<Pod, "metadata">, sourceId: string | undefined): string {
  return `${shortened(metadata.name, 236)}.${digest(`${metadata.uid} ${sourceId}`, 16)}`;
}

function referenceTo({ metadata: { namespace, name, uid } }: Pick<Pod, "metadata">): KubeEvent["involvedObject"] {
  return { ...POD, namespace, name, uid };
}
