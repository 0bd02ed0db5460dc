// A host pod that mounts tokens → a Secret with the tenant's tokens for it, renewed at half their life.
import {
  type IssuedToken,
  isDeletion,
  isFinished,
  isHostPodOf,
  isKind,
  keyOf,
  LABEL,
  POD,
  type Pod,
  parseKey,
  SECRET,
  tokenSecretName,
  wasSeen,
} from "../../shared/model/mod.ts";
import { defineFunction } from "../../shared/sdk/mod.ts";

/** As a kubelet does, a token that lasts much longer is still renewed daily. */
const LONGEST_LIFE_SECONDS = 2 * 86_400;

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

  async handle(_event, { key, tenant, host, target, now }) {
    const { object: hostPod } = await host.get(POD, parseKey(key));
    const name = hostPod && secretOf(hostPod);
    if (!hostPod || !name) return undefined;
    const { namespace, uid = "", labels = {} } = hostPod.metadata;
    let found = await host.get(SECRET, { namespace, name });
    if (found.state === "unknown") return undefined;
    // A pod that a kubelet has taken up most likely has its Secret, and the bus is only a moment behind.
    if (!found.object && wasSeen(hostPod)) found = await host.get(SECRET, { namespace, name }, { from: "live" });
    const dueInMs = Number(found.object?.metadata.labels?.[LABEL.renewAt]) * 1000 - now.getTime();
    if (dueInMs > 0) return { againInMs: dueInMs };

    const { object: tenantPod } = await tenant.get(POD, hostPod.metadata);
    if (!tenantPod || !isHostPodOf(tenantPod, hostPod) || isFinished(tenantPod)) return undefined;
    const tokens = await tenant.tokens(tenantPod);
    const lifetime = Math.min(
      ...Object.values(tokens).map(({ lifetimeSeconds }) => lifetimeSeconds),
      LONGEST_LIFE_SECONDS,
    );
    const renewal = { [LABEL.renewAt]: String(Math.floor(now.getTime() / 1000 + lifetime / 2)) };
    const data = encoded(tokens);
    if (found.object) {
      await target.patch(found.object, { metadata: { labels: renewal }, data });
    } else {
      // The host's garbage collector removes it with its pod.
      const ownerReferences = [{ ...POD, name: hostPod.metadata.name, uid }];
      const marks = { ...renewal, [LABEL.tenantUid]: labels[LABEL.tenantUid] ?? "" };
      await target.create({ ...SECRET, metadata: { namespace, name, labels: marks, ownerReferences }, data });
    }
    // The Secret's own event sets the timer for its renewal.
  },
});

/** The name of the token Secret that an unfinished pod mounts. A pod that no node has yet needs none. */
function secretOf(pod: Pod): string | undefined {
  const name = tokenSecretName(pod.metadata.labels?.[LABEL.tenantUid] ?? "");
  const mounts = pod.spec.volumes?.some(({ projected }) =>
    projected?.sources?.some(({ secret }) => secret?.name === name),
  );
  return mounts && pod.spec.nodeName && !isFinished(pod) ? name : undefined;
}

function encoded(tokens: Record<string, IssuedToken>): Record<string, string> {
  return Object.fromEntries(Object.entries(tokens).map(([key, { token }]) => [key, btoa(token)]));
}
