import { passwordVariable } from "../../infra/accounts/mod.ts";
import type { NatsOptions, Run, Scene, SceneCluster } from "../support/mod.ts";

export function passwordOf({ name }: SceneCluster): string {
  return `of-${name}`;
}

/** The server's URL, with the site's user and password. */
export function urlFor(cluster: SceneCluster, server: string): string {
  return server.replace("://", `://${cluster.name}:${passwordOf(cluster)}@`);
}

/** What a server needs to have the accounts that `podferry accounts` prints for the scene's config. */
export async function accountsFor(scene: Scene): Promise<Required<NatsOptions>> {
  const { stdout } = await scene.cli("accounts");
  const clusters = [scene.tenant, scene.host, scene.spare];
  const env = Object.fromEntries(clusters.map((each) => [passwordVariable(each.name), passwordOf(each)]));
  return { settings: [stdout], env };
}

/** Starts one cluster's side, with a config that has its own NATS user and no other cluster's credentials. */
export function startSite(scene: Scene, own: SceneCluster, servers: string[], tls?: object): Run {
  const url = servers.map((server) => urlFor(own, server));
  const clusters = { [scene.tenant.name]: {}, [scene.host.name]: {}, [own.name]: { kubeconfig: own.kubeconfig } };
  const config = scene.writeConfig({ config: { nats: { url, tls }, clusters } }, `${own.name}.yaml`);
  return scene.up("--config", config, "--cluster", own.name);
}
