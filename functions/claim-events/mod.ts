// A host claim's Event, a verdict on a tenant's claim, or a claim of which no host hears → an Event on that claim.
import {
  type AnyObject,
  type CloudEvent,
  defineFunction,
  EVENT,
  isDeletion,
  isKind,
  type LinkContext,
  type ObjectName,
  type Outcome,
  parseKey,
  recordEvent,
} from "podferry";
import { PERSISTENT_VOLUME, STORAGE_CLASS, sameKind, VOLUME_CLAIM, type VolumeClaim } from "podferry/k8s";
import {
  hasStorage,
  isServedClass,
  isStandInOf,
  isVolumeName,
  refusalEvent,
  SYNC_VERDICT,
  TIMERS,
} from "podferry/policy";
import { reflectEvent } from "./host-event.ts";
import { explainUnheard } from "./unheard.ts";

const VERDICT = "#verdict";
const CLAIM = "#claim";

/** The tenant's own controllers say these of its claim. */
const SAID_AT_HOME = ["WaitForFirstConsumer", "WaitForPodScheduled", "ExternalProvisioning", "ExternalExpanding"];

export default defineFunction({
  on: [
    { side: "host", ...EVENT, linkOnly: true, where: isWorthReflecting, keys: keysOfEvent },
    { side: "host", ...SYNC_VERDICT, keys: (event) => (isOnClaim(event) ? [event.subject + VERDICT] : []) },
    {
      side: "tenant",
      ...VOLUME_CLAIM,
      local: true,
      keys: (event) => (isUnbound(event) ? [event.subject + CLAIM] : []),
    },
    { side: "host", ...VOLUME_CLAIM, linkOnly: true, keys: () => [] },
    { side: "tenant", ...PERSISTENT_VOLUME, where: isStandInOf, keys: () => [] },
    { side: "tenant", ...STORAGE_CLASS, where: isServedClass, keys: () => [] },
  ],
  writes: "tenant",
  uses: [{ ...EVENT, verbs: ["create", "patch"] }],
  perLink: true,
  runsFor: hasStorage,

  handle(event, context) {
    const { key } = context;
    if (key.endsWith(VERDICT)) return reflectVerdict(parseKey(key.slice(0, -VERDICT.length)), context);
    if (key.endsWith(CLAIM)) return explainUnheard(parseKey(key.slice(0, -CLAIM.length)), context);
    return reflectEvent(event, context);
  },
});

function isWorthReflecting(object: AnyObject): boolean {
  if (!isKind(EVENT, object) || object.involvedObject?.kind !== VOLUME_CLAIM.kind) return false;
  return isVolumeName(object.involvedObject.name) && !SAID_AT_HOME.includes(object.reason ?? "");
}

/** The lane has other functions' Events too. */
function keysOfEvent(event: CloudEvent): string[] {
  return !isDeletion(event) && !event.shared && isWorthReflecting(event.data) ? [event.subject] : [];
}

function isOnClaim(event: CloudEvent): boolean {
  return !isDeletion(event) && isKind(SYNC_VERDICT, event.data) && sameKind(event.data.about, VOLUME_CLAIM);
}

function isUnbound(event: CloudEvent): boolean {
  return !isDeletion(event) && !(event.data as VolumeClaim).spec?.volumeName;
}

async function reflectVerdict(name: ObjectName, context: LinkContext): Promise<Outcome> {
  const { object: verdict } = await context.host.get(SYNC_VERDICT, name);
  if (!verdict) return undefined;
  await recordEvent(refusalEvent(verdict.about, verdict, context.now), context);
  return { againInMs: TIMERS.verdictEventRenewalMs };
}
