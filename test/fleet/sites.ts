import { passwordVariable } from "../../infra/commands/accounts/mod.ts";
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

interface SiteOptions {
  servers: string[];
  tls?: object;
  links?: object[];
  functions?: object[];
}

/** One site's copy of the config, which has its own NATS user and no other cluster's credentials. */
export function writeSiteConfig(
  scene: Scene,
  own: SceneCluster,
  { servers, tls, links, functions }: SiteOptions,
): string {
  const url = servers.map((server) => urlFor(own, server));
  const clusters = Object.fromEntries([scene.tenant, scene.host, scene.spare].map(({ name }) => [name, {}]));
  clusters[own.name] = { kubeconfig: own.kubeconfig };
  return scene.writeConfig(
    { config: { nats: { url, tls }, clusters, functions, ...(links && { links }) } },
    `${own.name}.yaml`,
  );
}

export function startSite(scene: Scene, own: SceneCluster, options: SiteOptions): Run {
  return scene.up("--config", writeSiteConfig(scene, own, options), "--cluster", own.name);
}
