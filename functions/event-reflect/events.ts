import {
  digest,
  EVENT,
  hostNamespace,
  type KubeEvent,
  type Link,
  POD,
  type Pod,
  type PodVerdict,
  shortened,
  timestamp,
} from "../../shared/model/mod.ts";

export function eventOfHost(source: KubeEvent, pod: Pod, link: Link): KubeEvent {
  const { namespace = "" } = pod.metadata;
  const { related, ...fields } = source;
  return {
    ...fields,
    metadata: { namespace, name: nameFor(pod, source.metadata.uid) },
    involvedObject: { ...referenceTo(pod), fieldPath: source.involvedObject.fieldPath },
    message: source.message?.replaceAll(hostNamespace(link.tenant, namespace), namespace),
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
    message,
    source: { component: "podferry" },
    count: 1,
    firstTimestamp: timestamp(new Date(since)),
    lastTimestamp: timestamp(now),
  };
}

/** The same cause always gives the same name, which makes the write idempotent. */
function nameFor({ metadata }: Pick<Pod, "metadata">, cause: string | undefined): string {
  return `${shortened(metadata.name, 236)}.${digest(`${metadata.uid} ${cause}`, 16)}`;
}

function referenceTo({ metadata: { namespace, name, uid } }: Pick<Pod, "metadata">): KubeEvent["involvedObject"] {
  return { ...POD, namespace, name, uid };
}
