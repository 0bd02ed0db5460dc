import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { Agent, request as forward } from "node:https";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import { parse, stringify } from "yaml";

export interface CountingProxy {
  kubeconfig: string;
  /** The cluster-wide lists and watches that have come through. */
  sweeps: string[];
  requests: { method: string; url: string }[];
  close(): void;
}

/** Records the requests to a cluster, which it makes as the user given. `save` stores its kubeconfig, and returns the path. */
export async function proxyBefore(
  cluster: { kubeconfig: string; server: string },
  save: (text: string) => string,
  as?: string,
): Promise<CountingProxy> {
  const document = parse(readFileSync(cluster.kubeconfig, "utf8"));
  const { user } = document.users[0];
  const agent = new Agent({
    keepAlive: true,
    ca: atob(document.clusters[0].cluster["certificate-authority-data"]),
    cert: atob(user["client-certificate-data"]),
    key: atob(user["client-key-data"]),
  });
  const sweeps: string[] = [];
  const requests: CountingProxy["requests"] = [];
  const server = createServer((request, response) => {
    const { method = "", url = "" } = request;
    requests.push({ method, url });
    if (method === "GET" && /^\/api\/v1\/[a-z]+(\?|$)/.test(url)) sweeps.push(url);
    const headers = { ...request.headers, ...(as && { "impersonate-user": as }) };
    const upstream = forward(new URL(url, cluster.server), { method, headers, agent }, (answer) => {
      response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
      pipeline(answer, response, () => {});
    });
    upstream.on("error", () => response.destroy());
    request.pipe(upstream);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const { port } = server.address() as AddressInfo;
  document.clusters[0].cluster = { server: `http://127.0.0.1:${port}`, "insecure-skip-tls-verify": true };
  document.users[0].user = {};
  const close = (): void => {
    server.close().closeAllConnections();
    agent.destroy();
  };
  return {
    kubeconfig: save(stringify(document)),
    sweeps,
    requests,
    close,
  };
}
