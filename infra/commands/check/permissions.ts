import type { KubeClient } from "../../../shared/kube/mod.ts";
import { withTimeout } from "../inspect/mod.ts";
import { clusterPermissions, type Permission } from "../rbac/mod.ts";
import { counted } from "../terminal/mod.ts";
import { type Finding, failed, ok, type Setup, warning } from "./finding.ts";

const GROUP = "authorization.k8s.io/v1";

/** Asks the cluster about each verb that `podferry rbac` would grant. */
export async function permissions(client: KubeClient, { scope, functions }: Setup): Promise<Finding[]> {
  const needed = clusterPermissions(scope.config, functions, client.name);
  const fix = `apply what "podferry rbac --cluster ${client.name}" prints; --user NAME binds it to a user`;
  const findings: Finding[] = [];
  for (const permission of needed) {
    const { verbs, resource, group, name, namespace, neededBy } = permission;
    const answers = await Promise.all(verbs.map((verb) => isAllowed(client, permission, verb)));
    const denied = verbs.filter((_, at) => !answers[at]);
    const what = [group ? `${resource} (${group})` : resource, name, namespace && `in ${namespace}`].filter(Boolean);
    if (denied.length === 0) continue;
    const lack = `podferry may not ${denied.join(", ")} ${what.join(" ")}, for ${neededBy.join(", ")}`;
    if (onlyKeepsNamespaces(permission, denied))
      findings.push(warning(`${lack}, so it deletes no host namespace`, fix));
    else findings.push(failed(lack, fix));
  }
  if (findings.length > 0 || needed.length === 0) return findings;
  return [ok(`podferry has the ${counted(needed.flatMap(({ verbs }) => verbs).length, "permission")} that it needs`)];
}

/** An earlier release's RBAC lacks this right, and all else works without it. */
function onlyKeepsNamespaces({ resource, neededBy }: Permission, denied: string[]): boolean {
  return resource === "persistentvolumeclaims" && denied.join() === "list" && neededBy.join() === "namespace-sync";
}

async function isAllowed(client: KubeClient, permission: Permission, verb: string): Promise<boolean> {
  const { group, namespace, name } = permission;
  const [resource, subresource] = permission.resource.split("/");
  const resourceAttributes = { verb, group, resource, subresource, namespace, name };
  const body = { apiVersion: GROUP, kind: "SelfSubjectAccessReview", spec: { resourceAttributes } };
  const path = `/apis/${GROUP}/selfsubjectaccessreviews`;
  const options = { body, repeatable: true, ...withTimeout() };
  return (await client.request<{ status: { allowed: boolean } }>("POST", path, options)).status.allowed;
}
