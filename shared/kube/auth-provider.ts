import type { RequestOptions } from "node:https";
import { KubeConfig } from "@kubernetes/client-node";

/** Returns a function that gets the Authorization header from a kubeconfig's `auth-provider`, such as `oidc`. */
export function authProvider(provider: unknown): () => Promise<string | undefined> {
  const config = new KubeConfig();
  config.loadFromOptions({
    currentContext: "only",
    contexts: [{ name: "only", cluster: "only", user: "only" }],
    clusters: [{ name: "only", server: "https://unused" }],
    users: [{ name: "only", authProvider: structuredClone(provider) }],
  });
  return async () => {
    const options: RequestOptions & { headers?: { Authorization?: string } } = {};
    await config.applyToHTTPSOptions(options);
    return options.headers?.Authorization;
  };
}
