// A host pod's Event, or a verdict on a tenant pod → an Event on the tenant pod.
import {
  defineFunction,
  EVENT,
  hasStatus,
  isDeletion,
  isKind,
  type KubeEvent,
  type LinkContext,
  type Outcome,
  POD,
  parseKey,
} from "podferry";
import { mergePatch } from "podferry/k8s";
import { isHostPodOf, POD_VERDICT, REASON, UNFORWARDED_POD } from "podferry/policy";
import { eventOfHost, eventOfVerdict } from "./events.ts";

/** An Event and its pod come by different watches, so the Event may be first by this much. */
const HEAD_START_MS = 10_000;
const VERDICT = "#verdict";
const UNFORWARDED = "#unforwarded";

export default defineFunction({
  on: [
    { side: "host", ...EVENT, linkOnly: true },
    { side: "host", ...POD_VERDICT },
    { side: "tenant", ...UNFORWARDED_POD },
  ],
  writes: "tenant",
  uses: [{ ...EVENT, verbs: ["create", "patch"] }],
  perLink: true,

  keys(event, link) {
    const { data, subject, shared } = event;
    if (isDeletion(event) || shared) return [];
    if (isKind(UNFORWARDED_POD, data)) return data.link === link.name ? [subject + UNFORWARDED] : [];
    if (!isKind(EVENT, data)) return [subject + VERDICT];
    // The tenant's own scheduler has said where the pod went, and a pod with a preset node has no such Event at home.
    return data.involvedObject?.kind === POD.kind && data.reason !== "Scheduled" ? [subject] : [];
  },

  handle({ time }, context) {
    const { key, now } = context;
    if (key.endsWith(VERDICT)) return reflectVerdict(key.slice(0, -VERDICT.length), context);
    if (key.endsWith(UNFORWARDED)) return reflectUnforwarded(key.slice(0, -UNFORWARDED.length), context);
    return reflectEvent(now.getTime() - Date.parse(time) < HEAD_START_MS, context);
  },
});

async function reflectVerdict(key: string, context: LinkContext): Promise<Outcome> {
  const { tenant, host } = context;
  const [{ object: verdict }, { object: pod }] = await Promise.all([
    host.get(POD_VERDICT, parseKey(key)),
    tenant.get(POD, parseKey(key)),
  ]);
  if (verdict && pod?.metadata.uid === verdict.tenantUid)
    await write(eventOfVerdict(verdict, pod, context.now), "once", context);
}

async function reflectUnforwarded(key: string, context: LinkContext): Promise<Outcome> {
  const { object: note } = await context.tenant.get(UNFORWARDED_POD, parseKey(key));
  if (!note) return;
  const { metadata, tenantUid, message } = note;
  const verdict = { reason: REASON.notForwarded, message, since: context.now.toISOString() };
  await write(eventOfVerdict(verdict, { metadata: { ...metadata, uid: tenantUid } }, context.now), "once", context);
}

async function reflectEvent(isNew: boolean, context: LinkContext): Promise<Outcome> {
  const { key, link, tenant, host } = context;
  const { object: source } = await host.get(EVENT, parseKey(key));
  if (!source) return undefined;
  const name = { namespace: source.metadata.namespace, name: source.involvedObject.name ?? "" };
  const [onHost, { object: tenantPod }] = await Promise.all([host.get(POD, name), tenant.get(POD, name)]);
  const hostPod = onHost.object ?? onHost.last;
  if (!tenantPod) return undefined;
  if (hostPod?.metadata.uid !== source.involvedObject.uid) return isNew ? { waitingFor: "the Event's pod" } : undefined;
  if (!hostPod || !isHostPodOf(tenantPod, hostPod)) return undefined;
  await write(eventOfHost(source, tenantPod, hostPod, link), "current", context);
}

async function write(wanted: KubeEvent, keep: "once" | "current", { tenant, target }: LinkContext): Promise<void> {
  const { object: current } = await tenant.get(EVENT, wanted.metadata, { from: "live" });
  if (!current) return target.create(wanted).catch(unlessNamespaceIsEnding);
  const progress = ({ count, series, message, lastTimestamp }: KubeEvent) => ({
    count,
    series,
    message,
    lastTimestamp,
  });
  const occurrences = ({ count, series }: KubeEvent): number => series?.count ?? count ?? 1;
  const isNewer = keep === "current" && occurrences(wanted) >= occurrences(current);
  const patch = isNewer && mergePatch(progress(current), progress(wanted));
  if (patch) await target.patch(current, patch);
}

/** A namespace that is being deleted takes no new Event, such as those of its pods' ends. */
function unlessNamespaceIsEnding(error: unknown): void {
  if (!hasStatus(error, 403) || !error.message.includes("is being terminated")) throw error;
}
