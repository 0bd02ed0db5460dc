// A host claim's Event, a verdict on a tenant's claim, or a claim of which no host hears → an Event on that claim.
import {
  type AnyObject,
  type CloudEvent,
  defineFunction,
  EVENT,
  isDeletion,
  isKind,
  isVerdictKey,
  parseKey,
  showVerdict,
  verdictTrigger,
} from "podferry";
import { PERSISTENT_VOLUME, STORAGE_CLASS, VOLUME_CLAIM, type VolumeClaim } from "podferry/k8s";
import { hasStorage, isServedClass, isStandInOf, isVolumeName } from "podferry/policy";
import { reflectEvent } from "./host-event.ts";
import { explainUnheard } from "./unheard.ts";

const CLAIM = "#claim";

/** The tenant's own controllers give its claim Events with these reasons, so the host's would only repeat them. */
const SAID_AT_HOME = ["WaitForFirstConsumer", "WaitForPodScheduled", "ExternalProvisioning", "ExternalExpanding"];

export default defineFunction({
  on: [
    { side: "host", ...EVENT, linkOnly: true, where: isWorthReflecting, keys: keysOfEvent },
    verdictTrigger(VOLUME_CLAIM),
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
    if (isVerdictKey(key)) return showVerdict(context);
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

function isUnbound(event: CloudEvent): boolean {
  return !isDeletion(event) && !(event.data as VolumeClaim).spec?.volumeName;
}
