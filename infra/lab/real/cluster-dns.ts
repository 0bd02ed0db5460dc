import { Resolver } from "node:dns/promises";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Cluster } from "../cluster.ts";
import type { Lab } from "../lab.ts";
import { CLUSTER_DOMAIN, NODE_ADDRESS } from "./network.ts";

/** Starts the cluster's own CoreDNS, at the node's address. Resolves when it knows the cluster's Services. */
export async function startClusterDns(lab: Lab, cluster: Cluster): Promise<void> {
  const file = join(lab.folder, cluster.name, "Corefile");
  writeFileSync(file, corefile(cluster));
  const resolver = new Resolver({ timeout: 1000, tries: 1 });
  resolver.setServers([NODE_ADDRESS]);
  const server = lab.server({
    name: "coredns",
    command: await lab.program("coredns"),
    args: ["-conf", file],
    isReady: () => resolver.resolve4(`kubernetes.default.svc.${CLUSTER_DOMAIN}`),
  });
  await server.start();
}

/** The sandbox has no way out, so there is no upstream, and no name exists outside the cluster. */
function corefile({ name, kubeconfig }: Cluster): string {
  return `${CLUSTER_DOMAIN} in-addr.arpa {
  bind ${NODE_ADDRESS}
  errors
  kubernetes {
    kubeconfig "${kubeconfig}" ${name}
    pods insecure
  }
}
. {
  bind ${NODE_ADDRESS}
  template ANY ANY {
    rcode NXDOMAIN
  }
}
`;
}
