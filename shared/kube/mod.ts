// A client for Kubernetes API servers: `KubeClient` makes requests, and `follow` lists and watches a kind.

export { type Access, type ClusterSource, findAccess } from "./access.ts";
export { addressesOf } from "./addresses-of.ts";
export { KubeClient, type ObjectRef, type OpenOptions, type PatchType, type RequestOptions } from "./client.ts";
export { UnreachableError } from "./errors.ts";
export { type FollowOptions, follow, type Observer } from "./follow.ts";
export type { ListOptions } from "./pages.ts";
export type { Resource } from "./resources.ts";
export type { SecretKubeconfig } from "./secret-kubeconfig.ts";
export { DEFAULT_SILENCE_MS } from "./watch.ts";
