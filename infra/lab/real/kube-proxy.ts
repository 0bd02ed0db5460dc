import { dirname } from "node:path";
import type { Cluster } from "../cluster.ts";
import type { Lab } from "../lab.ts";
import { POD_RANGE } from "./network.ts";

const HEALTH_ADDRESS = "127.0.0.1:10256";

/** With these, kube-proxy changes no setting of the machine. Its rules belong to the sandbox's network. */
const NO_TUNING = [
  "--conntrack-max-per-core=0",
  "--conntrack-tcp-timeout-established=0",
  "--conntrack-tcp-timeout-close-wait=0",
  "--oom-score-adj=0",
];

/** Makes the cluster's Services work on its real node. */
export async function startKubeProxy(lab: Lab, cluster: Cluster, node: string): Promise<void> {
  const server = lab.server({
    name: "kube-proxy",
    command: await lab.program("kube-proxy"),
    args: [
      `--kubeconfig=${cluster.kubeconfig}`,
      `--hostname-override=${node}`,
      "--proxy-mode=nftables",
      `--cluster-cidr=${POD_RANGE}`,
      `--healthz-bind-address=${HEALTH_ADDRESS}`,
      ...NO_TUNING,
    ],
    env: { PATH: [dirname(await lab.program("nft")), process.env.PATH].join(":") },
    isReady: async () => (await fetch(`http://${HEALTH_ADDRESS}/healthz`)).ok,
  });
  await server.start();
}
