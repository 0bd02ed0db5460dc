// A load balancer's status and Events on the host, and the verdicts on its original → that Service in the tenant.
import {
  type AnyObject,
  type CloudEvent,
  defineFunction,
  EVENT,
  isDeletion,
  isKind,
  isVerdictKey,
  type LinkContext,
  type ObjectName,
  type Outcome,
  parseKey,
  recordEvent,
  SERVICE,
  type Service,
  showVerdict,
  verdictTrigger,
} from "podferry";
import { sameJson } from "podferry/k8s";
import { asksForBalancer, involved, isCarriedBalancer, mayExpose, reflectedEvent, TIMERS } from "podferry/policy";

const HOST_EVENT = "#event";
/** Ends the key that a change of the source wakes. That key may wait, and must not delay a new status from the copy. */
const BY_SOURCE = "#source";

export default defineFunction({
  on: [
    {
      side: "host",
      ...SERVICE,
      linkOnly: true,
      where: isCarriedBalancer,
      keys: ({ shared, subject }) => (shared ? [] : [subject]),
    },
    {
      side: "tenant",
      ...SERVICE,
      where: (source, link) => isKind(SERVICE, source) && asksForBalancer(source, link),
      keys: ({ subject }) => [subject + BY_SOURCE],
    },
    { side: "host", ...EVENT, linkOnly: true, where: isAboutService, keys: keysOfEvent },
    verdictTrigger(SERVICE),
  ],
  writes: "tenant",
  uses: [
    { ...SERVICE, subresource: "status", verbs: ["patch"] },
    { ...EVENT, verbs: ["create", "patch"] },
  ],
  perLink: true,
  runsFor: (link) => mayExpose(link, "loadBalancers"),

  handle({ time }, context) {
    const { key, now } = context;
    if (isVerdictKey(key)) return showVerdict(context);
    if (key.endsWith(HOST_EVENT)) return reflectEvent(parseKey(key.slice(0, -HOST_EVENT.length)), context);
    if (!key.endsWith(BY_SOURCE)) return reflectStatus(parseKey(key), false, context);
    return reflectStatus(parseKey(key.slice(0, -BY_SOURCE.length)), isRecent(time, now), context);
  },
});

function isAboutService(object: AnyObject): boolean {
  return (
    isKind(EVENT, object) && object.involvedObject?.kind === SERVICE.kind && object.involvedObject.apiVersion === "v1"
  );
}

/** The lane has other functions' Events too. */
function keysOfEvent(event: CloudEvent): string[] {
  return !isDeletion(event) && !event.shared && isAboutService(event.data) ? [event.subject + HOST_EVENT] : [];
}

async function reflectStatus(
  name: ObjectName,
  isJustChanged: boolean,
  { link, now, tenant, host, target }: LinkContext,
): Promise<Outcome> {
  const { object: source } = await tenant.get(SERVICE, name);
  if (!source || !asksForBalancer(source, link)) return undefined;
  const { state, object: copy } = await host.get(SERVICE, name);
  const ingress = ingressOf(copy);
  if (state === "unknown" || sameJson(source.status?.loadBalancer?.ingress, ingress)) return undefined;
  // A Service that is made again may find its copy still there, and no other event brings it that status.
  if (isJustChanged && !isRecent(source.metadata.creationTimestamp, now))
    return { waitingFor: `its status to stop changing in ${link.tenant}: does a controller there write it too?` };
  await target.patch(source, { status: { loadBalancer: { ingress: ingress ?? null } } }, { subresource: "status" });
  return undefined;
}

function isRecent(time: string | undefined, now: Date): boolean {
  return now.getTime() - Date.parse(time ?? "") < TIMERS.statusPatienceMs;
}

/** Without `ipMode: Proxy`, the tenant's own kube-proxy would take the address for itself, and bypass the host. */
function ingressOf(copy: Service | undefined): object[] | undefined {
  const ingress = copy && isCarriedBalancer(copy) ? copy.status?.loadBalancer?.ingress : undefined;
  return ingress?.map((each) => (each.ip ? { ...each, ipMode: "Proxy" } : each));
}

async function reflectEvent(name: ObjectName, context: LinkContext): Promise<void> {
  const { link, tenant, host } = context;
  const { object: onHost } = await host.get(EVENT, name);
  if (!onHost) return;
  const service = { namespace: name.namespace, name: onHost.involvedObject.name ?? "" };
  const { object: source } = await tenant.get(SERVICE, service);
  const { object: copy } = await host.get(SERVICE, service);
  const isCurrent = source && asksForBalancer(source, link) && copy?.metadata.uid === onHost.involvedObject.uid;
  if (isCurrent) await recordEvent(reflectedEvent(onHost, involved(source), link), context);
}
