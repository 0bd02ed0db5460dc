// A host pod that mounts tokens → a Secret with the tenant's tokens for it, renewed at half their life.
import {
  asRefusal,
  type IssuedToken,
  isDeletion,
  isFinished,
  isHostPodOf,
  isKind,
  keyOf,
  LABEL,
  type ObjectName,
  POD,
  POD_VERDICT,
  type Pod,
  parseKey,
  REASON,
  SECRET,
  type Secret,
  tokenSecretName,
  wasSeen,
} from "../../shared/model/mod.ts";
import { defineFunction, type LinkContext, tell } from "../../shared/sdk/mod.ts";
import { dueInMs, renewalLabel } from "./renewal.ts";

export default defineFunction({
  on: [
    { side: "host", ...POD },
    { side: "host", ...SECRET, linkOnly: true, metadataOnly: true },
  ],
  writes: "host",
  uses: [
    { ...SECRET, verbs: ["create", "patch"] },
    { side: "tenant", apiVersion: "v1", kind: "ServiceAccount", subresource: "token", verbs: ["create"] },
  ],
  perLink: true,

  keys(event) {
    const { data, subject, shared } = event;
    if (isKind(POD, data)) return !isDeletion(event) && secretOf(data) ? [subject] : [];
    const owner = data.metadata.ownerReferences?.find(({ kind }) => kind === POD.kind);
    return owner && !shared && data.metadata.labels?.[LABEL.renewAt]
      ? [keyOf({ ...data.metadata, name: owner.name })]
      : [];
  },

  async handle(_event, context) {
    const { key, link, tenant, host, now } = context;
    const { object: hostPod } = await host.get(POD, parseKey(key));
    const name = hostPod && secretOf(hostPod);
    if (!hostPod || !name) return undefined;
    let found = await host.get(SECRET, name);
    // A new pod need not wait until all of the host's Secrets are on the bus.
    if (found.state === "unknown" && hostPod.status?.phase !== "Pending") return undefined;
    // A pod that a kubelet has taken up most likely has its Secret, and the bus is only a moment behind.
    if (found.state === "unknown" || (!found.object && wasSeen(hostPod)))
      found = await host.get(SECRET, name, { from: "live" });
    const againInMs = dueInMs(found.object, now);
    if (againInMs > 0) return { againInMs };

    const { object: tenantPod } = await tenant.get(POD, hostPod.metadata);
    if (!tenantPod || !isHostPodOf(tenantPod, hostPod) || isFinished(tenantPod)) return undefined;
    try {
      // The Secret's own event sets the timer for its renewal.
      await store(await tenant.tokens(tenantPod), found.object ?? emptySecret(name, hostPod), context);
    } catch (error) {
      const refusal = asRefusal(error, link.host);
      const message = `the pod's tokens need a Secret, and ${refusal?.message}`;
      if (refusal) await tell(tenantPod, { reason: REASON.noToken, message }, context);
      throw error;
    }
    if (tenantPod.status?.reason === REASON.noToken) await context.retract(POD_VERDICT, tenantPod.metadata);
  },
});

async function store(tokens: Record<string, IssuedToken>, secret: Secret, { target, now }: LinkContext): Promise<void> {
  const { metadata } = secret;
  const labels = { ...metadata.labels, ...renewalLabel(Object.values(tokens), now) };
  const data = Object.fromEntries(Object.entries(tokens).map(([key, { token }]) => [key, btoa(token)]));
  if (metadata.resourceVersion) await target.patch(secret, { metadata: { labels }, data });
  else await target.create({ ...secret, metadata: { ...metadata, labels }, data });
}

/** The host's garbage collector removes it with its pod. */
function emptySecret(name: ObjectName, { metadata }: Pod): Secret {
  const labels = { [LABEL.tenantUid]: metadata.labels?.[LABEL.tenantUid] ?? "" };
  const ownerReferences = [{ ...POD, name: metadata.name, uid: metadata.uid ?? "" }];
  return { ...SECRET, metadata: { ...name, labels, ownerReferences } };
}

/** The name of the token Secret that an unfinished pod mounts. A pod that no node has yet needs none. */
function secretOf(pod: Pod): ObjectName | undefined {
  const name = tokenSecretName(pod.metadata.labels?.[LABEL.tenantUid] ?? "");
  const mounts = pod.spec.volumes?.some(({ projected }) =>
    projected?.sources?.some(({ secret }) => secret?.name === name),
  );
  return mounts && pod.spec.nodeName && !isFinished(pod) ? { namespace: pod.metadata.namespace, name } : undefined;
}
