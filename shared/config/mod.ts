// Turns `podferry.yaml`, or `--tenant` and `--host`, into a checked `Config`. schema/ describes each key.

export { isWildcard, parseAddress } from "./address.ts";
export type { Address, ClusterConfig, Config, FunctionConfig, KubeletConfig, LinksFrom, NatsConfig } from "./config.ts";
export { configFromFlags, parseWith, SECTIONS_BY_FLAG } from "./config-from-flags.ts";
export { configJsonSchema } from "./config-json-schema.ts";
export { withKubeletFlag } from "./kubelet-flag.ts";
export { loadConfig } from "./load-config.ts";
