import type { ClusterConfig, Config } from "../../shared/config/mod.ts";
import { KubeClient } from "../../shared/kube/mod.ts";
import type { Logger } from "../../shared/model/mod.ts";
import { type Deployment, refuseTwoNames } from "../../shared/runtime/mod.ts";
import { apiServerProblem } from "./api-server-reach.ts";
import { checkKubeletSettings } from "./kubelet-settings.ts";
import { loadFunctions } from "./load-functions.ts";
import { type ShareFlags, shareOf } from "./share.ts";

export interface Prepared {
  deployment: Deployment;
  clients: Map<string, KubeClient>;
}

/** Does all that can show a config to be wrong, and so comes before anything is started or changed. */
export async function prepare(config: Config, flags: ShareFlags, log: Logger): Promise<Prepared> {
  const share = shareOf(config, flags);
  if (config.functions.some(({ module }) => module)) {
    const { originOf, outliveStrays } = await import("../modules/mod.ts");
    outliveStrays(log, originOf);
  }
  checkKubeletSettings({ config, ...share });
  const functions = await loadFunctions(config);
  const clients = new Map<string, KubeClient>();
  try {
    for (const name of share.clusters) clients.set(name, KubeClient.connect(config.clusters[name] as ClusterConfig));
    await refuseTwoNames(clients.values());
  } catch (error) {
    for (const client of clients.values()) client.close();
    throw error;
  }
  if (share.links.length === 0) log.warn("no link falls to this process: see --shard and --cluster");
  for (const [name, { server }] of clients) {
    const isTenant = share.links.some(({ tenant }) => tenant === name);
    const problem = isTenant && !config.clusters[name]?.apiServer && apiServerProblem(name, server);
    if (problem) log.warn(problem);
  }
  return { deployment: { config, functions, ...share }, clients };
}
