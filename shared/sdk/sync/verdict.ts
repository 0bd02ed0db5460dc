import { isKind, type Kind, type KubeObject, type ObjectName, parseKey, sameKind } from "../../k8s/mod.ts";
import { involved, type Link, refusalEvent, TIMERS } from "../../policy/mod.ts";
import {
  boundedMessage,
  type CloudEvent,
  isDeletion,
  kindToken,
  type Refusal,
  SYNC_VERDICT,
} from "../../protocol/mod.ts";
import type { LinkContext, Outcome, Trigger } from "../contract.ts";
import { fenced } from "../fenced.ts";
import { recordEvent } from "../record-event.ts";

const VERDICT = "#verdict";

/** How a function on the host tells the tenant why it cannot do its work for one object. */
export interface Verdict {
  /** A function in the tenant, such as a sync's `events` part, makes it an Event on `about`, which is the tenant's object. */
  emit(refusal: Refusal, about: KubeObject): Promise<void>;
  retract(): Promise<void>;
}

/**
 * The verdict on one of the tenant's objects. As with `fenced`, call this before you read the object.
 *
 * @example
 * const verdict = await verdictOn(SERVICE, name, context);
 * const { object: service } = await context.tenant.get(SERVICE, name);
 * const refusal = service && whyRefused(service);
 * await (refusal ? verdict.emit(refusal, service) : verdict.retract());
 */
export async function verdictOn(kind: Kind, { namespace, name }: ObjectName, context: LinkContext): Promise<Verdict> {
  const metadata = { namespace, name: `${kindToken(kind)}.${name}` };
  const verdict = await fenced(SYNC_VERDICT, metadata, context.host, context);
  return {
    emit: ({ reason, message }, about) =>
      verdict.emit({ ...SYNC_VERDICT, metadata, about: involved(about), reason, message: boundedMessage(message) }),
    async retract() {
      if (verdict.current) await verdict.retract();
    },
  };
}

/** For a function in the tenant that shows the verdicts on one kind. It passes the keys of this trigger to `showVerdict`. */
export function verdictTrigger(kind: Kind): Trigger<Link> {
  const isOnKind = (event: CloudEvent): boolean =>
    !isDeletion(event) && isKind(SYNC_VERDICT, event.data) && sameKind(event.data.about, kind);
  return { side: "host", ...SYNC_VERDICT, keys: (event) => (isOnKind(event) ? [event.subject + VERDICT] : []) };
}

/** Whether `verdictTrigger` has woken this key, so that the call is for `showVerdict`. */
export function isVerdictKey(key: string): boolean {
  return key.endsWith(VERDICT);
}

/** Keeps an Event on the tenant's object for as long as the verdict that the call's key names stands. */
export async function showVerdict(context: LinkContext): Promise<Outcome> {
  const { object: verdict } = await context.host.get(SYNC_VERDICT, parseKey(context.key.slice(0, -VERDICT.length)));
  if (!verdict) return undefined;
  await recordEvent(refusalEvent(verdict.about, verdict, context.now), context);
  return { againInMs: TIMERS.verdictEventRenewalMs };
}
