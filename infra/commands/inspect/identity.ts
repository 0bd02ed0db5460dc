import { NAMESPACE, NODE } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import type { Identity } from "../../../shared/link/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import { ANNOTATION, LABEL, type Side } from "../../../shared/protocol/mod.ts";
import { briefly } from "./scope.ts";

/** What a bridge's heartbeat would say of who its cluster is, and for which peer the link's objects were made. */
export async function identityOf(client: KubeClient, link: LinkConfig, side: Side): Promise<Identity> {
  const [kind, labelSelector] =
    side === "tenant" ? [NODE, `${LABEL.host}=${link.host}`] : [NAMESPACE, `${LABEL.tenant}=${link.tenant}`];
  const { signal } = briefly();
  const [clusterId, made] = await Promise.all([
    client.id(signal),
    client.list(kind, { labelSelector, metadataOnly: true, signal }),
  ]);
  const lasting = made.filter(({ metadata }) => !metadata.deletionTimestamp);
  return { clusterId, peerIds: lasting.flatMap(({ metadata }) => metadata.annotations?.[ANNOTATION.peerId] ?? []) };
}
