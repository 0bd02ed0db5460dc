import type { ConfigMap, Secret } from "../../shared/model/mod.ts";

export type Config = ConfigMap & Secret;

/**
 * All of a ConfigMap or Secret that a pod can see. Its labels and annotations stay behind, since controllers on the
 * host act on those, and a service account's token is `Opaque`, or the host would fill it with a token of its own.
 */
export function contentsOf({ data, binaryData, type }: Config): Pick<Config, "data" | "binaryData" | "type"> {
  return { data, binaryData, type: type === "kubernetes.io/service-account-token" ? "Opaque" : type };
}
