// The Events that podferry puts on a tenant's objects.
import { EVENT, type Kind, type KubeEvent, type KubeObject, type ObjectName, timestamp } from "../k8s/mod.ts";
import { boundedMessage, digest } from "../protocol/mod.ts";
import type { LinkConfig } from "./link.ts";
import { hostNamespace, shortened } from "./names.ts";

/** The object that an Event is about. */
export interface Involved extends Kind, ObjectName {
  uid?: string;
}

export function involved({ apiVersion, kind, metadata: { namespace, name, uid } }: KubeObject): Involved {
  return { apiVersion, kind, namespace, name, uid };
}

/** podferry's own warning. The same one always has the same name. */
export function warningEvent(
  about: Involved,
  { reason, message, since }: { reason: string; message: string; since?: string },
  now: Date,
): KubeEvent {
  return {
    ...EVENT,
    metadata: metadataFor(about, `${reason} ${message}`),
    involvedObject: about,
    type: "Warning",
    reason,
    message: boundedMessage(message),
    source: { component: "podferry" },
    count: 1,
    firstTimestamp: timestamp(since ? new Date(since) : now),
    lastTimestamp: timestamp(now),
  };
}

/** One Event for each reason, since an API server's message may differ with each attempt. */
export function refusalEvent(about: Involved, refusal: { reason: string; message: string }, now: Date): KubeEvent {
  return { ...warningEvent(about, refusal, now), metadata: metadataFor(about, refusal.reason) };
}

/** A host's Event on a copy, as an Event on that copy's source. `rename` may replace further names in its texts. */
export function reflectedEvent(
  event: KubeEvent,
  about: Involved,
  { tenant }: LinkConfig,
  rename = (text: string): string => text,
): KubeEvent {
  const { related, ...fields } = event;
  const names = new Map([
    [about.namespace && hostNamespace(tenant, about.namespace), about.namespace],
    [event.involvedObject.uid, about.uid],
  ]);
  const inTenantNames = (text: string | undefined): string | undefined => {
    if (text === undefined) return undefined;
    let result = rename(text);
    for (const [onHost, inTenant = ""] of names) if (onHost) result = result.replaceAll(onHost, inTenant);
    return boundedMessage(result);
  };
  return {
    ...fields,
    metadata: metadataFor(about, event.metadata.uid),
    involvedObject: { ...about, fieldPath: event.involvedObject.fieldPath },
    message: inTenantNames(event.message),
    source: event.source && { ...event.source, host: inTenantNames(event.source.host) },
    reportingInstance: inTenantNames(event.reportingInstance),
  };
}

/** The text with one name in place of another. A name may be short, so only a whole word counts. */
export function withNameReplaced(text: string, name: string | undefined, replacement: string | undefined): string {
  return text.replace(/\w([\w.-]*\w)?/g, (word) => (word === name ? (replacement ?? word) : word));
}

/** The same origin always gives the same name, which makes the write idempotent. */
function metadataFor({ namespace = "default", name, uid }: Involved, origin: string | undefined): ObjectName {
  return { namespace, name: `${shortened(name, 236)}.${digest(`${uid} ${origin}`, 16)}` };
}
