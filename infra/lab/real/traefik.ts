import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { INGRESS_CLASS } from "../../../shared/k8s/mod.ts";
import type { Cluster } from "../cluster.ts";
import type { Lab } from "../lab.ts";
import { acceptsConnections } from "../server.ts";
import { NODE_ADDRESS } from "./network.ts";

export const TRAEFIK_CLASS = "traefik";

const CONFIG = {
  global: { checkNewVersion: false, sendAnonymousUsage: false },
  log: { level: "INFO", noColor: true },
  entryPoints: {
    web: { address: `${NODE_ADDRESS}:80` },
    websecure: { address: `${NODE_ADDRESS}:443`, http: { tls: {} } },
  },
  providers: { kubernetesIngress: { ingressClass: TRAEFIK_CLASS, ingressEndpoint: { ip: NODE_ADDRESS } } },
};

/** Serves the cluster's Ingresses of one class, on the node's ports 80 and 443. */
export async function startTraefik(lab: Lab, cluster: Cluster): Promise<void> {
  const spec = { controller: "traefik.io/ingress-controller" };
  await cluster.client.create({ ...INGRESS_CLASS, metadata: { name: TRAEFIK_CLASS }, spec });
  // Flags would lose to a traefik.yaml of the machine's own.
  const file = join(lab.folder, cluster.name, "traefik.yaml");
  writeFileSync(file, stringify(CONFIG));
  const server = lab.server({
    name: "traefik",
    command: await lab.program("traefik"),
    args: [`--configFile=${file}`],
    // Where the lab itself runs in a pod, Traefik would prefer that pod's cluster.
    env: { KUBECONFIG: cluster.kubeconfig, KUBERNETES_SERVICE_HOST: undefined },
    isReady: () => acceptsConnections(80, NODE_ADDRESS),
  });
  await server.start();
}
