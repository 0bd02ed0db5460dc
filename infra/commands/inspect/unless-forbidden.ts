import { hasStatus } from "../../../shared/k8s/mod.ts";

/** What was read, or nothing if the credentials may not read it. */
export function unlessForbidden<T>(read: Promise<T>): Promise<T | undefined> {
  return read.catch((error) => (hasStatus(error, 403) ? undefined : Promise.reject(error)));
}

/** The fix where `check` or `status` may not read a kind that `up` has no need of. */
export function howToAllowInspection(cluster: string): string {
  return `use credentials that may, or apply what "podferry rbac --cluster ${cluster} --inspect" prints`;
}
