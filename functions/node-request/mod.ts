// An unschedulable pod, and a host's answer to it → an Event on the pod, and whose turn it is among several hosts.
import {
  type CloudEvent,
  defineFunction,
  EVENT,
  isDeletion,
  type LinkContext,
  type ObjectName,
  type Outcome,
  POD,
  parseKey,
  recordEvent,
} from "podferry";
import { sameJson } from "podferry/k8s";
import { ANNOTATION, NODE_ANSWER, turnOf, UNSCHEDULABLE_POD } from "podferry/policy";
import { eventOn } from "./events.ts";
import { nextTurn } from "./next-turn.ts";
import unheard from "./unheard.ts";

const TURN = "#turn";

export default defineFunction({
  on: [
    { side: "tenant", ...UNSCHEDULABLE_POD, local: true, keys: keysOfPod },
    {
      side: "host",
      ...NODE_ANSWER,
      keys: (event) => (isDeletion(event) ? [event.subject + TURN] : [event.subject, event.subject + TURN]),
    },
  ],
  writes: "tenant",
  uses: [
    { ...EVENT, verbs: ["create", "patch"] },
    { ...POD, verbs: ["patch"] },
  ],
  perLink: true,
  runsFor: ({ demand }) => demand !== undefined,
  parts: { unheard },

  handle({ time }, context) {
    const { key } = context;
    if (key.endsWith(TURN)) return passTurn(parseKey(key.slice(0, -TURN.length)), Date.parse(time), context);
    return recordAnswer(parseKey(key), context);
  },
});

/** A pod that has a host to ask gets its Events from that host's answers. */
function keysOfPod(event: CloudEvent): string[] {
  if (isDeletion(event)) return [];
  return event.data.turn ? [event.subject + TURN] : [event.subject];
}

async function recordAnswer(name: ObjectName, context: LinkContext): Promise<void> {
  const { link, tenant, host, now } = context;
  const { object: unschedulable } = await tenant.get(UNSCHEDULABLE_POD, name);
  if (!unschedulable) return;
  const { object: answer } = await host.get(NODE_ANSWER, name);
  const event = eventOn(unschedulable, answer, link, now);
  if (event) await recordEvent(event, context, { once: true, isNew: true });
}

async function passTurn(name: ObjectName, changedAt: number, context: LinkContext): Promise<Outcome> {
  const { link, tenant, host, target } = context;
  const { object: unschedulable } = await tenant.get(UNSCHEDULABLE_POD, name);
  if (!unschedulable?.turn || unschedulable.hosts.length < 2) return undefined;
  const { turn, hosts, podName } = unschedulable;
  const { object: answer } = await host.get(NODE_ANSWER, name);
  const now = context.now.getTime();
  const next = nextTurn({ turn, hosts, answer, changedAt, now }, link);
  if (!next) return undefined;
  if ("againAt" in next) return { againInMs: next.againAt - now };

  // If the bus is behind, the pod's next event is on its way.
  const { object: pod } = await tenant.get(POD, { namespace: name.namespace, name: podName }, { from: "live" });
  if (pod?.metadata.uid !== name.name || pod.spec.nodeName || !sameJson(turnOf(pod, hosts), turn)) return undefined;
  await target.patch(pod, { metadata: { annotations: { [ANNOTATION.turn]: JSON.stringify(next) } } });
  return undefined;
}
