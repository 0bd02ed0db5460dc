import type { ConfigMap, Secret } from "podferry";
import type { ConfigKind } from "podferry/policy";

export type Config = ConfigMap & Secret;

export type Contents = Pick<Config, "data" | "binaryData" | "type">;

/**
 * All of a ConfigMap or Secret that a pod can see. Its labels and annotations stay behind, since controllers on the
 * host act on those, and a service account's token is `Opaque`, or the host would fill it with a token of its own.
 */
export function contentsOf({ data, binaryData, type }: Config): Contents {
  return { data, binaryData, type: type === "kubernetes.io/service-account-token" ? "Opaque" : type };
}

/** To a kubelet, this is as good as no object at all wherever a pod can do without one. */
export function emptyContents(kind: ConfigKind): Contents {
  return kind === "Secret" ? { type: "Opaque" } : {};
}
