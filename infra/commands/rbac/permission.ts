import type { Kind } from "../../../shared/k8s/mod.ts";

/** The right to use some verbs on one resource. */
export interface Permission {
  /** Empty for the core group. */
  group: string;
  /** Such as `pods` or `pods/status`. */
  resource: string;
  verbs: string[];
  /** Unset: in the whole cluster. */
  namespace?: string;
  /** Unset: every object. */
  name?: string;
  /** Who needs it, such as `the bridge` or `pod-forward`. */
  neededBy: string[];
}

/** How a cluster spells a kind in URLs. */
export type PluralOf = (kind: Kind) => string;

/** One entry for each resource and scope, in a stable order, less what a wider entry already allows. */
export function merged(permissions: Permission[]): Permission[] {
  const byScope = new Map<string, Permission>();
  for (const permission of permissions) {
    const { verbs = [], neededBy = [] } = byScope.get(scopeOf(permission)) ?? {};
    byScope.set(scopeOf(permission), {
      ...permission,
      verbs: [...new Set([...verbs, ...permission.verbs])].sort(),
      neededBy: [...new Set([...neededBy, ...permission.neededBy])],
    });
  }
  return [...byScope.keys()].sort().flatMap((scope) => {
    const permission = byScope.get(scope) as Permission;
    const widest = byScope.get(scopeOf({ group: permission.group, resource: permission.resource }));
    const verbs = permission.verbs.filter((verb) => widest === permission || !widest?.verbs.includes(verb));
    return verbs.length > 0 ? [{ ...permission, verbs }] : [];
  });
}

function scopeOf({ namespace = "", group, resource, name = "" }: Omit<Permission, "verbs" | "neededBy">): string {
  return [namespace, group, resource, name].join(" ");
}

/** What `needed` has that `held` does not allow. */
export function beyond(needed: Permission[], held: Permission[]): Permission[] {
  return needed.flatMap((permission) => {
    const scopes = [scopeOf(permission), scopeOf({ group: permission.group, resource: permission.resource })];
    const allowed = held.filter((each) => scopes.includes(scopeOf(each))).flatMap(({ verbs }) => verbs);
    const verbs = permission.verbs.filter((verb) => !allowed.includes(verb));
    return verbs.length > 0 ? [{ ...permission, verbs }] : [];
  });
}

/** Such as `create, patch leases (coordination.k8s.io) in kube-node-lease, for the mirrors' leases`. */
export function describePermission({ verbs, resource, group, name, namespace, neededBy }: Permission): string {
  const what = [group ? `${resource} (${group})` : resource, name, namespace && `in ${namespace}`].filter(Boolean);
  return `${verbs.join(", ")} ${what.join(" ")}, for ${neededBy.join(", ")}`;
}
