// What `podferry build` writes: the bundle, and each platform's files.
import { deno } from "./deno.ts";
import { knative } from "./knative.ts";
import { openfaas } from "./openfaas.ts";
import type { Platform } from "./target.ts";

export { bundleFunction } from "./bundle-function.ts";
export { NOTICES_FILE } from "./notices.mjs";

export const PLATFORMS: Record<string, Platform> = { knative, openfaas, deno };
