import { parseAllDocuments } from "yaml";
import type { Rule } from "../../infra/commands/rbac/mod.ts";
import { shortened } from "../../shared/policy/mod.ts";
import { countingProxy } from "../fleet/counting-proxy.ts";
import type { Scene, SceneCluster } from "../support/mod.ts";

/** A user that has only what `podferry rbac` prints for `up` or for one function, and a record of what it has asked for. */
export interface OwnRbac {
  kubeconfig: string;
  /** As `verb resource`. */
  forbidden(): string[];
  unused(): string[];
  close(): void;
}

export async function ownRbac(scene: Scene, cluster: SceneCluster, name?: string): Promise<OwnRbac> {
  const user = shortened(`${name ?? "up"}-${cluster.name}`, 63);
  const only = name ? ["--function", name] : [];
  const { stdout } = await scene.cli("rbac", "--cluster", cluster.name, ...only, "--name", user, "--user", user);
  const manifests = parseAllDocuments(stdout).map((document) => document.toJS());
  await scene.addRoles(cluster, manifests);
  const granted = manifests
    .flatMap(({ rules = [] }): Rule[] => rules)
    .flatMap(({ verbs, resources }) => verbs.flatMap((verb) => resources.map((resource) => `${verb} ${resource}`)));
  const proxy = await countingProxy(scene, cluster, user);
  const used = (): string[] => proxy.requests.flatMap(({ method, url }) => rightFor(method, url) ?? []);
  return {
    kubeconfig: proxy.kubeconfig,
    forbidden: () => used().filter((right) => !granted.includes(right)),
    unused: () => granted.filter((right) => !used().includes(right)),
    close: proxy.close,
  };
}

/** Discovery needs none. */
function rightFor(method: string, url: string): string | undefined {
  const path = url.replace(/\?.*/, "").replace(/^\/(api|apis\/[^/]+)\/[^/]+\/?/, "");
  const [resource, name, subresource] = path.replace(/^namespaces\/[^/]+\/(?=.)/, "").split("/");
  if (!resource) return undefined;
  const verbs: Record<string, string> = {
    GET: name ? "get" : url.includes("watch=") ? "watch" : "list",
    POST: "create",
    PATCH: "patch",
    DELETE: "delete",
  };
  return `${verbs[method]} ${subresource ? `${resource}/${subresource}` : resource}`;
}
