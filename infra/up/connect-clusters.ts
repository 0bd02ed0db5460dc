import type { ClusterConfig } from "../../shared/config/mod.ts";
import { messageOf } from "../../shared/diagnostics/mod.ts";
import { KubeClient } from "../../shared/kube/mod.ts";
import { readKeyPair } from "../../shared/kubelet/mod.ts";
import type { Deployment } from "../../shared/site/mod.ts";

/** Each cluster has either a client, or the reason why its kubeconfig or key pair cannot be used. */
export interface Connections {
  clients: Map<string, KubeClient>;
  unusable: Map<string, string>;
}

/** Reads the files that these clusters' settings name. It dials nothing. */
export function connectClusters({ config, links }: Deployment, names: string[]): Connections {
  const connections: Connections = { clients: new Map(), unusable: new Map() };
  for (const name of names) {
    const cluster = config.clusters[name] as ClusterConfig;
    const isTenant = links.some(({ tenant }) => tenant === name);
    const tls = cluster.kubelet?.tls;
    try {
      if (isTenant && tls && "certFile" in tls) readKeyPair(name, tls);
      connections.clients.set(name, KubeClient.connect(cluster));
    } catch (error) {
      connections.unusable.set(name, messageOf(error));
    }
  }
  return connections;
}

export function closeAll(clients: Connections["clients"]): void {
  for (const client of clients.values()) client.close();
}
