// A host pod's Event, or a verdict on a tenant pod → an Event on the tenant pod.
import {
  type CloudEvent,
  defineFunction,
  EVENT,
  isDeletion,
  isKind,
  type LinkContext,
  type Outcome,
  POD,
  parseKey,
  recordEvent,
  untilInvolvedIsKnown,
} from "podferry";
import { involved, isHostPodOf, POD_VERDICT, REASON, UNFORWARDED_POD, warningEvent } from "podferry/policy";
import { eventOfHost } from "./events.ts";

const VERDICT = "#verdict";
const UNFORWARDED = "#unforwarded";

export default defineFunction({
  on: [
    { side: "host", ...EVENT, linkOnly: true, keys: (event) => (isWorthReflecting(event) ? [event.subject] : []) },
    { side: "host", ...POD_VERDICT, keys: (event) => (isDeletion(event) ? [] : [event.subject + VERDICT]) },
    {
      side: "tenant",
      ...UNFORWARDED_POD,
      keys: (event, link) => (!isDeletion(event) && event.data.link === link.name ? [event.subject + UNFORWARDED] : []),
    },
  ],
  writes: "tenant",
  uses: [{ ...EVENT, verbs: ["create", "patch"] }],
  perLink: true,

  handle(event, context) {
    const { key } = context;
    if (key.endsWith(VERDICT)) return reflectVerdict(key.slice(0, -VERDICT.length), context);
    if (key.endsWith(UNFORWARDED)) return reflectUnforwarded(key.slice(0, -UNFORWARDED.length), context);
    return reflectEvent(event, context);
  },
});

/** The tenant's own scheduler has said where the pod went, and a pod with a preset node has no such Event at home. */
function isWorthReflecting(event: CloudEvent): boolean {
  const { data, shared } = event;
  if (isDeletion(event) || shared || !isKind(EVENT, data)) return false;
  return data.involvedObject?.kind === POD.kind && data.reason !== "Scheduled";
}

async function reflectVerdict(key: string, context: LinkContext): Promise<void> {
  const { tenant, host, now } = context;
  const [{ object: verdict }, { object: pod }] = await Promise.all([
    host.get(POD_VERDICT, parseKey(key)),
    tenant.get(POD, parseKey(key)),
  ]);
  if (!verdict || pod?.metadata.uid !== verdict.tenantUid) return;
  await recordEvent(warningEvent(involved(pod), verdict, now), context, { once: true });
}

async function reflectUnforwarded(key: string, context: LinkContext): Promise<void> {
  const name = parseKey(key);
  const { object: unforwarded } = await context.tenant.get(UNFORWARDED_POD, name);
  if (!unforwarded) return;
  const pod = { ...POD, ...name, uid: unforwarded.tenantUid };
  const warning = { reason: REASON.notForwarded, message: unforwarded.message };
  await recordEvent(warningEvent(pod, warning, context.now), context, { once: true });
}

async function reflectEvent(event: CloudEvent, context: LinkContext): Promise<Outcome> {
  const { key, link, tenant, host } = context;
  const { object: source } = await host.get(EVENT, parseKey(key));
  if (!source) return undefined;
  const name = { namespace: source.metadata.namespace, name: source.involvedObject.name ?? "" };
  const [onHost, { object: tenantPod }] = await Promise.all([host.get(POD, name), tenant.get(POD, name)]);
  const hostPod = onHost.object ?? onHost.last;
  if (!tenantPod) return undefined;
  if (hostPod?.metadata.uid !== source.involvedObject.uid) return untilInvolvedIsKnown(event, context);
  if (!hostPod || !isHostPodOf(tenantPod, hostPod)) return undefined;
  return recordEvent(eventOfHost(source, tenantPod, hostPod, link), context);
}
