import { hasStatus } from "../../../shared/k8s/mod.ts";

/** What was read, or nothing if the credentials may not read it. */
export function unlessForbidden<T>(read: Promise<T>): Promise<T | undefined> {
  return read.catch((error) => (hasStatus(error, 403) ? undefined : Promise.reject(error)));
}
