import {
  type CloudEvent,
  EVENT,
  type LinkContext,
  type Outcome,
  parseKey,
  recordEvent,
  untilInvolvedIsKnown,
} from "podferry";
import { PERSISTENT_VOLUME, VOLUME_CLAIM } from "podferry/k8s";
import {
  ANNOTATION,
  claimOfStandIn,
  mirrorOfHostClaim,
  records,
  reflectedEvent,
  sourceOfHostClaim,
  TIMERS,
  withNameReplaced,
} from "podferry/policy";

/** A host claim's Event, as an Event on the claim that has its volume, or waits for it. */
export async function reflectEvent(event: CloudEvent, context: LinkContext): Promise<Outcome> {
  const { key, link, tenant, host, now } = context;
  const { object: onHost } = await host.get(EVENT, parseKey(key));
  if (!onHost) return undefined;
  const { name = "" } = onHost.involvedObject;
  const found = await host.get(VOLUME_CLAIM, { namespace: onHost.metadata.namespace, name });
  const hostClaim = found.object ?? found.last;
  if (!hostClaim) return untilInvolvedIsKnown(event, context);

  // A retained volume may have passed to another claim.
  const { object: standIn } = await tenant.get(PERSISTENT_VOLUME, { name });
  const owner = standIn && records(standIn, hostClaim) ? claimOfStandIn(standIn) : sourceOfHostClaim(hostClaim);
  if (!owner?.uid) return undefined;
  const node = hostClaim.metadata.annotations?.[ANNOTATION.node];
  // Provisioners call a volume after its claim's UID. In the tenant, the stand-in takes its place.
  const names = [
    [name, owner.name],
    [`pvc-${onHost.involvedObject.uid}`, name],
    [node, mirrorOfHostClaim(hostClaim, link)],
  ];
  const rename = (text: string): string => names.reduce((all, [from, to]) => withNameReplaced(all, from, to), text);
  const wanted = reflectedEvent(onHost, { ...VOLUME_CLAIM, ...owner }, link, rename);
  const isNew = now.getTime() - Date.parse(onHost.metadata.creationTimestamp ?? "") < TIMERS.eventHeadStartMs;
  return recordEvent(wanted, context, { isNew });
}
