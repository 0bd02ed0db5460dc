import type { AnyObject } from "../../../shared/k8s/mod.ts";
import type { Permission } from "./permission.ts";

const GROUP = "rbac.authorization.k8s.io";

export interface Rule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

export type Subject = { kind: "ServiceAccount"; namespace: string; name: string } | { kind: "User"; name: string };

/** The rules for one namespace's Role or, with none, for the ClusterRole. Resources with the same verbs share one. */
export function rulesOf(permissions: Permission[], namespace?: string): Rule[] {
  const rules = new Map<string, Rule>();
  for (const { group, resource, name, verbs } of permissions.filter((each) => each.namespace === namespace)) {
    const key = [group, name, verbs].join(" ");
    const resources = [...(rules.get(key)?.resources ?? []), resource];
    rules.set(key, { apiGroups: [group], resources, ...(name && { resourceNames: [name] }), verbs });
  }
  return [...rules.values()];
}

/** The roles and bindings, all under one name, that give a subject these permissions. */
export function rbacManifests(permissions: Permission[], name: string, subject: Subject): AnyObject[] {
  return [...new Set(permissions.map(({ namespace }) => namespace))].flatMap((namespace) => {
    const kind = namespace ? "Role" : "ClusterRole";
    const head = (of: string) => ({
      apiVersion: `${GROUP}/v1`,
      kind: of,
      metadata: { name, ...(namespace && { namespace }) },
    });
    return [
      { ...head(kind), rules: rulesOf(permissions, namespace) },
      { ...head(`${kind}Binding`), roleRef: { apiGroup: GROUP, kind, name }, subjects: [subject] },
    ];
  });
}
