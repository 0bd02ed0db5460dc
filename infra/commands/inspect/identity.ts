import { NAMESPACE, NODE } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import type { Identity } from "../../../shared/link/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import { ANNOTATION, LABEL, type Side } from "../../../shared/protocol/mod.ts";
import { withTimeout } from "./scope.ts";

/**
 * The identity that a bridge would put in its heartbeat: the cluster's ID, and the IDs of the peers for which the
 * link's objects were made.
 */
export async function identityOf(client: KubeClient, link: LinkConfig, side: Side): Promise<Identity> {
  const kind = side === "tenant" ? NODE : NAMESPACE;
  const labelSelector = side === "tenant" ? `${LABEL.host}=${link.host}` : `${LABEL.tenant}=${link.tenant}`;
  const { signal } = withTimeout();
  const [clusterId, made] = await Promise.all([
    client.id(signal),
    client.list(kind, { labelSelector, metadataOnly: true, signal }),
  ]);
  const lasting = made.filter(({ metadata }) => !metadata.deletionTimestamp);
  return { clusterId, peerIds: lasting.flatMap(({ metadata }) => metadata.annotations?.[ANNOTATION.peerId] ?? []) };
}
