import { readFileSync } from "node:fs";
import { parse, stringify } from "yaml";
import { clusterPermissions, merged, type Permission, rbacManifests } from "../../infra/commands/rbac/mod.ts";
import { loadFunctions } from "../../infra/hosting/load-functions.ts";
import { type Config, loadConfig } from "../../shared/config/mod.ts";
import type { AnyObject } from "../../shared/k8s/mod.ts";
import type { NamedFunction } from "../../shared/routing/mod.ts";
import type { SceneCluster } from "./scene.ts";
import type { Workspace } from "./workspace.ts";

type Extra = Omit<Permission, "neededBy">;

const ANYTHING: Extra = { group: "*", resource: "*", verbs: ["*"] };

interface Holding {
  kubeconfig: string;
  permissions: Permission[];
  manifests: AnyObject[];
  ofOthers: AnyObject[];
}

/** The user as whom a scene's podferry acts. It has what `podferry rbac` prints for the scene's configs, and no more. */
export class Rights {
  granted: Promise<void> = Promise.resolve();
  readonly #user: string;
  readonly #holdings = new Map<SceneCluster, Holding>();

  constructor(workspace: Workspace, id: string, clusters: SceneCluster[]) {
    this.#user = `podferry-${id}`;
    for (const cluster of clusters) {
      const document = parse(readFileSync(cluster.kubeconfig, "utf8"));
      for (const { user } of document.users) user.as = this.#user;
      const kubeconfig = workspace.write(`${id}/${cluster.name}.kubeconfig`, stringify(document, { lineWidth: 0 }));
      this.#holdings.set(cluster, { kubeconfig, permissions: [], manifests: [], ofOthers: [] });
    }
  }

  /** A config's text, with this user's kubeconfigs in place of the administrators'. */
  restrict(text: string): string {
    return [...this.#holdings].reduce((all, [admin, own]) => all.replaceAll(admin.kubeconfig, own.kubeconfig), text);
  }

  /** Grants the permissions that the config needs. A config that does not load needs none. */
  grant(file: string, extra?: Extra[]): void {
    let config: Config;
    try {
      config = loadConfig(file);
    } catch {
      return;
    }
    const mayDoAnything = !extra && config.functions.some(({ module }) => module);
    // Loading a module runs it in the test's own process, which is spared where its rights make no difference.
    const loading = loadFunctions(mayDoAnything ? { ...config, functions: [] } : config).catch(() => undefined);
    this.granted = this.granted.then(async () => {
      const functions = await loading;
      if (functions) await this.#widen(config, functions, mayDoAnything ? [ANYTHING] : (extra ?? []));
    });
  }

  async #widen(config: Config, functions: NamedFunction[], added: Extra[]): Promise<void> {
    for (const [cluster, holding] of this.#holdings) {
      const names = Object.values(config.clusters).filter(({ kubeconfig }) => kubeconfig === holding.kubeconfig);
      if (names.length === 0) continue;
      const permissions = merged([
        ...holding.permissions,
        ...names.flatMap(({ name }) => clusterPermissions(config, functions, name)),
        ...added.map((each) => ({ ...each, neededBy: ["the test"] })),
      ]);
      if (JSON.stringify(permissions) === JSON.stringify(holding.permissions)) continue;
      holding.permissions = permissions;
      holding.manifests = rbacManifests(permissions, this.#user, { kind: "User", name: this.#user });
      await Promise.all(holding.manifests.map((each) => cluster.apply(each)));
    }
  }

  /** Applies roles and bindings for another user, which are revoked with this one's. */
  async addRoles(cluster: SceneCluster, manifests: AnyObject[]): Promise<void> {
    this.#holdings.get(cluster)?.ofOthers.push(...manifests);
    await Promise.all(manifests.map((each) => cluster.apply(each)));
  }

  async withhold(cluster: SceneCluster, resource: string): Promise<void> {
    await this.granted;
    const permissions = this.#holdings.get(cluster)?.permissions.filter((each) => each.resource !== resource) ?? [];
    const manifests = rbacManifests(permissions, this.#user, { kind: "User", name: this.#user });
    await Promise.all(manifests.map((each) => cluster.apply(each)));
  }

  async revoke(clusters: SceneCluster[]): Promise<void> {
    await this.granted;
    for (const [cluster, { manifests, ofOthers }] of this.#holdings) {
      if (clusters.includes(cluster))
        await Promise.all([...manifests, ...ofOthers].map((each) => cluster.delete(each)));
    }
  }
}
