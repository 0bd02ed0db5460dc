// A tenant's NodeRequest → a placeholder, which makes the host's autoscaler add a node, and a NodeAnswer.
import {
  type CloudEvent,
  defineFunction,
  fenced,
  hasStatus,
  isDeletion,
  isKind,
  type Link,
  type LinkContext,
  NODE,
  type Outcome,
  POD,
  parseKey,
} from "podferry";
import {
  asRefusal,
  boundedMessage,
  NODE_ANSWER,
  NODE_REQUEST,
  type NodeRequest,
  needName,
  PLACEHOLDER_LIST,
  PLACEHOLDER_PLACES,
  placeholderName,
  podOfPlaceholder,
  QUOTA_NEED,
  requestKeyOf,
  TIMERS,
} from "podferry/policy";
import { createPlaceholder, newPlaceholder } from "./create.ts";
import { nextStep, type Reply } from "./next-step.ts";
import type { Design } from "./placeholder.ts";
import { keepPlaces } from "./places.ts";
import { unblockHostPods } from "./unblock.ts";

const PLACES = "#places";
const BLOCKED = "#blocked";

export default defineFunction({
  on: [
    { side: "tenant", ...NODE_REQUEST, keys: ({ subject }) => [PLACES, subject] },
    { side: "host", ...NODE_ANSWER, keys: keysOfAnswer },
    { side: "host", ...PLACEHOLDER_LIST, keys: keysOfList },
    { side: "host", ...PLACEHOLDER_PLACES, keys: keysOfPlaces },
  ],
  writes: "host",
  uses: [
    { ...POD, verbs: ["list", "create", "delete"] },
    { ...POD, subresource: "status", verbs: ["patch"] },
    { ...NODE, verbs: ["list"] },
  ],
  perLink: true,
  runsFor: ({ demand }) => demand !== undefined,

  handle(_event, context) {
    if (context.key === PLACES) return keepPlaces(context);
    return context.key === BLOCKED ? unblockHostPods(context) : reconcile(context);
  },
});

/** A request that backs off gives up its place, and queues again afterwards. */
function keysOfAnswer(event: CloudEvent): string[] {
  if (isDeletion(event)) return [];
  return event.data.state === "Refused" || event.data.state === "NoEffect" ? [PLACES, event.subject] : [event.subject];
}

function keysOfList({ data, subject }: CloudEvent, { tenant }: Link): string[] {
  if (subject !== tenant || !isKind(PLACEHOLDER_LIST, data)) return [];
  return [PLACES, ...(data.blocked.length > 0 ? [BLOCKED] : []), ...data.placeholders.map(requestKeyOf)];
}

function keysOfPlaces(event: CloudEvent): string[] {
  return !isDeletion(event) && isKind(PLACEHOLDER_PLACES, event.data) ? event.data.promised : [];
}

async function reconcile(context: LinkContext): Promise<Outcome> {
  const { key, link, tenant, host, target } = context;
  const metadata = parseKey(key);
  const answer = await fenced(NODE_ANSWER, metadata, host, context);
  const { object: list } = await host.get(PLACEHOLDER_LIST, { name: link.tenant });
  const { state, object: sent } = await tenant.get(NODE_REQUEST, metadata);
  // Placeholders are counted by key, so the name comes from the key and not from what the tenant has sent.
  const request = sent && { ...sent, metadata };
  if (!list || state === "unknown") return undefined;
  const placeholder = list.placeholders.find((each) => requestKeyOf(each) === key);
  const now = context.now;
  const reply = ({ message, ...rest }: Reply): Promise<void> => {
    const since = answer.current?.state === rest.state ? answer.current.since : now.toISOString();
    return answer.emit({ ...NODE_ANSWER, metadata, ...rest, message: boundedMessage(message), since });
  };

  const step = nextStep({ request, answer: answer.current, placeholder, now: now.getTime() }, link);
  if (step.reply) await reply(step.reply);
  if (step.deletes && placeholder) await target.delete(podOfPlaceholder(placeholder));
  if (step.ends) {
    // A placeholder that was never made must not be granted room ahead of pods that still wait for it.
    const name = { ...metadata, name: placeholderName(metadata.name) };
    if (link.quota) await context.retract(QUOTA_NEED, needName(POD, name));
    await answer.retract();
  }
  if (request && step.creates) {
    const hasBackedOff = answer.current?.state === "Refused" || answer.current?.state === "NoEffect";
    const { outcome, refusal } = await createIfPromised(request, step.creates, context);
    const isNews = refusal && !(hasBackedOff && refusal.state === "Queued");
    if (isNews) await reply({ ...refusal, failures: answer.current?.failures });
    return outcome;
  }
  // As a wait, a refusal shows in `podferry status`.
  if (step.againAt && !step.reply && answer.current?.state === "Refused") {
    return { waitingFor: `another try, since ${answer.current.message}` };
  }
  return step.againAt ? { againInMs: step.againAt - now.getTime() } : undefined;
}

async function createIfPromised(
  request: NodeRequest,
  design: Design,
  context: LinkContext,
): Promise<{ outcome?: Outcome; refusal?: Reply }> {
  const { key, link, host } = context;
  const notYet = `${link.host} is not asked for a node yet`;
  const readAt = context.now.getTime();
  const awaited = { kind: PLACEHOLDER_PLACES, name: { name: link.tenant } };
  const { object: places } = await host.get(awaited.kind, awaited.name);
  if (!places?.promised.includes(key)) {
    if (!places?.isFull) return { outcome: { waitingFor: "a place for its placeholder", until: awaited } };
    const message = `${notYet}: its demand.maxPods lets ${link.demand?.maxPods} of ${link.tenant}'s pods ask at once, and others are first`;
    return { refusal: { state: "Queued", message } };
  }
  try {
    const placeholder = await newPlaceholder(request, design, context);
    if (!placeholder) return { outcome: { waitingFor: "the priority classes that the link lends" } };
    // A withdrawn promise is honoured only for `freshReadMs`, so the create must not rest on an old read.
    if (context.now.getTime() - readAt > TIMERS.freshReadMs / 2) return { outcome: { againInMs: 0 } };
    await createPlaceholder(placeholder, context);
  } catch (error) {
    const refusal = asRefusal(error, link.host);
    const retryAt = new Date(context.now.getTime() + TIMERS.refusedPlaceholderMs).toISOString();
    if (refusal) return { refusal: { state: "Refused", message: `${notYet}: ${refusal.message}`, retryAt } };
    if (!hasStatus(error, 409) || error.reason !== "AlreadyExists") throw error;
  }
  // One that comes and goes in a gap of the watch leaves no event.
  return { outcome: { againInMs: TIMERS.unwatchedRecheckMs } };
}
