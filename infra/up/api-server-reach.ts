/** Why pods on a host cannot reach the tenant's API at this URL, where the URL alone shows it. */
export function apiServerProblem(tenant: string, url: string, env = process.env): string | undefined {
  const obstacle = obstacleIn(new URL(url), env);
  if (!obstacle) return undefined;
  return `${tenant}'s API is at ${url}, ${obstacle}, so its pods on a host cannot reach it: if they need to, set clusters.${tenant}.apiServer in podferry.yaml`;
}

function obstacleIn({ hostname, pathname }: URL, env: NodeJS.ProcessEnv): string | undefined {
  const host = hostname.replace(/^\[|\]$/g, "");
  if (host === "localhost" || host === "::1" || host === "0.0.0.0" || host.startsWith("127.")) return "on loopback";
  if (host === env.KUBERNETES_SERVICE_HOST || /(^kubernetes(\.default)?|\.svc(\.cluster\.local)?)$/.test(host)) {
    return "inside that cluster";
  }
  return /^\/+$/.test(pathname) ? undefined : "under a path, while a pod is told only a host and a port";
}
