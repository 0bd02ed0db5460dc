// The least that podferry needs in a cluster. All of it is pure: no cluster is asked.
export { clusterPermissions, type PermissionOptions } from "./cluster-permissions.ts";
export { functionPermissions } from "./function-permissions.ts";
export { type Rule, rbacManifests, rulesOf, type Subject } from "./manifests.ts";
export { merged, type Permission, type PluralOf } from "./permission.ts";
