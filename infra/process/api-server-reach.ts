/** Why pods on a host cannot reach the tenant's API at this URL, where the URL alone shows it. */
export function apiServerProblem(tenant: string, url: string, env = process.env): string | undefined {
  const host = new URL(url).hostname.replace(/^\[|\]$/g, "");
  const isLoopback = host === "localhost" || host === "::1" || host === "0.0.0.0" || host.startsWith("127.");
  const isInternal =
    host === env.KUBERNETES_SERVICE_HOST || /(^kubernetes(\.default)?|\.svc(\.cluster\.local)?)$/.test(host);
  if (!isLoopback && !isInternal) return undefined;
  const where = isLoopback ? "on loopback" : "inside that cluster";
  return `${tenant}'s API is at ${url}, ${where}, so its pods on a host cannot reach it: if they need to, set clusters.${tenant}.apiServer in podferry.yaml`;
}
