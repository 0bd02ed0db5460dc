// A pod that mounts tokens → a Secret with the tenant's tokens for it, from just before its host pod until that ends.

import {
  type CloudEvent,
  defineFunction,
  isFinished,
  isKind,
  isTerminating,
  keyOf,
  LABEL,
  type LinkContext,
  messageOf,
  type ObjectName,
  type Outcome,
  POD,
  type Pod,
  parseKey,
  SECRET,
  type Secret,
  tell,
} from "podferry";
import { wasSeen } from "podferry/k8s";
import {
  asRefusal,
  GENERATION_FIELD,
  isDiscarded,
  isHostPodOf,
  isJustMade,
  lastWritten,
  newTokenSecret,
  POD_VERDICT,
  podOfTokenSecret,
  REASON,
  TIMERS,
  TOKEN_NEED,
  type TokenNeed,
  tenantUidOf,
  tokenRenewal,
  tokenSecretName,
  tokensDueInMs,
} from "podferry/policy";
import { discard } from "./discard.ts";

export default defineFunction({
  on: [
    { side: "host", ...TOKEN_NEED },
    { side: "host", ...POD },
    { side: "host", ...SECRET, linkOnly: true, metadataOnly: true },
  ],
  writes: "host",
  uses: [
    { ...SECRET, verbs: ["create", "patch", "delete"] },
    { side: "tenant", apiVersion: "v1", kind: "ServiceAccount", subresource: "token", verbs: ["create"] },
  ],
  perLink: true,
  keys: keysOf,

  async handle(event, context) {
    const { tenant, host } = context;
    // When it is deployed separately, an older release of `podferry up` may call it with a key that has no UID.
    const key = context.key.includes("#") ? context.key : keysOf(event)[0];
    if (!key) return undefined;
    const [podKey = "", uid = ""] = key.split("#");
    const name = parseKey(podKey);
    const found = await host.get(SECRET, { ...name, name: tokenSecretName(uid) });
    // The need is read first, because it is retracted only once the host pod can be read.
    const { object: noted } = await host.get(TOKEN_NEED, name);
    const need = noted?.tenantUid === uid ? noted : undefined;
    const onHost = await host.get(POD, name);
    const hostPod = onHost.object && tenantUidOf(onHost.object) === uid ? onHost.object : undefined;

    if (!hostPod && (need || found.object)) {
      const { state, object: tenantPod } = await tenant.get(POD, name);
      if (state === "unknown") return undefined;
      const isPending = tenantPod?.metadata.uid === uid && !isTerminating(tenantPod) && !wasSeen(tenantPod);
      // pod-forward has made this Secret itself, and the host pod is about to follow.
      if (isPending && !need && !tenantPod.status?.reason) return { againInMs: TIMERS.tokenSecretRecheckMs };
      if (isPending && need) {
        const secret = found.state === "unknown" ? await readLive(name, uid, context) : found.object;
        if (tokensDueInMs(secret, context.now) === 0) await issue(tenantPod, secret, context, need);
        return { againInMs: TIMERS.tokenSecretRecheckMs };
      }
    }
    if (onHost.state === "unknown") return undefined;
    if (need) await context.retract(TOKEN_NEED, name);
    if (!hostPod || isFinished(hostPod) || !mountsTokens(hostPod))
      return found.object && discard(found.object, context);

    // A new pod need not wait until all of the host's Secrets are on the bus.
    if (found.state === "unknown" && hostPod.status?.phase !== "Pending") return undefined;
    // A host pod most likely has its Secret, and the bus is only a moment behind.
    return renew(hostPod, found.object ?? (await readLive(name, uid, context)), context);
  },
});

/** `namespace/name#uid` of a tenant pod, since each pod of a name has a Secret of its own. */
function keysOf(event: CloudEvent): string[] {
  const { data, subject, shared } = event;
  if (isKind(TOKEN_NEED, data)) return [`${subject}#${data.tenantUid}`];
  if (isKind(POD, data))
    return mountsTokens(data) && !hasJustStarted(event, data) ? [`${subject}#${tenantUidOf(data)}`] : [];
  const pod = podOfTokenSecret(data);
  const uid = data.metadata.labels?.[LABEL.tenantUid];
  return pod && uid && !shared ? [`${keyOf(pod)}#${uid}`] : [];
}

/**
 * A new host pod that runs has found its Secret, whose own event keeps the timer. The first release, which recorded no
 * generation, made the pod first.
 */
function hasJustStarted(event: CloudEvent, hostPod: Pod): boolean {
  return hostPod.status?.phase === "Running" && isJustMade(event) && GENERATION_FIELD in lastWritten(hostPod);
}

function mountsTokens(hostPod: Pod): boolean {
  const name = tokenSecretName(tenantUidOf(hostPod) ?? "");
  const { volumes = [] } = hostPod.spec;
  return volumes.some(({ projected }) => projected?.sources?.some(({ secret }) => secret?.name === name));
}

async function readLive(pod: ObjectName, uid: string, { host }: LinkContext): Promise<Secret | undefined> {
  return (await host.get(SECRET, { ...pod, name: tokenSecretName(uid) }, { from: "live" })).object;
}

async function renew(hostPod: Pod, secret: Secret | undefined, context: LinkContext): Promise<Outcome> {
  const leftMs = tokensDueInMs(secret, context.now);
  if (leftMs > 0) return { againInMs: leftMs };
  const { object: tenantPod } = await context.tenant.get(POD, hostPod.metadata);
  // The Secret's own event sets the timer for its renewal.
  if (tenantPod && isHostPodOf(tenantPod, hostPod) && !isFinished(tenantPod)) await issue(tenantPod, secret, context);
}

async function issue(
  tenantPod: Pod,
  secret: Secret | undefined,
  context: LinkContext,
  need?: TokenNeed,
): Promise<void> {
  const { link, tenant, target, now } = context;
  const { metadata, status } = tenantPod;
  // Its deletion wakes the key.
  if (secret && isDiscarded(secret)) return;
  try {
    const tokens = await tenant.tokens(tenantPod);
    if (secret) await target.patch(secret, tokenRenewal(tenantPod, tokens, now));
    else await target.create(newTokenSecret(tenantPod, tokens, now));
  } catch (error) {
    const refusal = asRefusal(error, link.host);
    const isOverdue = need !== undefined && now.getTime() - Date.parse(need.since) > TIMERS.tokenPatienceMs;
    const message = refusal
      ? `the pod's tokens need a Secret, and ${refusal.message}`
      : `the pod's tokens cannot be issued: ${messageOf(error)}`;
    if (refusal || isOverdue) await tell(tenantPod, { reason: REASON.noToken, message }, context);
    throw error;
  }
  if (status?.reason === REASON.noToken) await context.retract(POD_VERDICT, metadata);
}
