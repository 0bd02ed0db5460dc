import { createHash } from "node:crypto";
import { EVENT, type KubeEvent, VOLUME_CLAIM, type VolumeClaim } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";

export interface Notice {
  type: "Normal" | "Warning";
  reason: string;
  message: string;
}

/** Puts an Event on a claim. The same notice again raises that Event's count, as Kubernetes' own recorders do. */
export async function recordEvent(
  client: KubeClient,
  component: string,
  claim: VolumeClaim,
  notice: Notice,
): Promise<void> {
  const { namespace, name, uid } = claim.metadata;
  const digest = createHash("sha256")
    .update(JSON.stringify([uid, notice]))
    .digest("hex");
  const metadata = { namespace, name: `claim.${digest.slice(0, 16)}` };
  const now = new Date().toISOString();

  const earlier = await client.get(EVENT, metadata);
  if (earlier) {
    await client.patch(earlier, { count: (earlier.count ?? 1) + 1, lastTimestamp: now });
    return;
  }
  await client.create<KubeEvent>({
    ...EVENT,
    metadata,
    involvedObject: { ...VOLUME_CLAIM, namespace, name, uid },
    source: { component },
    count: 1,
    firstTimestamp: now,
    lastTimestamp: now,
    ...notice,
  });
}
