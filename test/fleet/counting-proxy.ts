import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { Agent, request as forward } from "node:https";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import { parse, stringify } from "yaml";
import type { Scene, SceneCluster } from "../support/mod.ts";

export interface CountingProxy {
  kubeconfig: string;
  /** The cluster-wide lists and watches that have come through. */
  sweeps: string[];
  requests: { method: string; url: string }[];
  close(): void;
}

/** Stands before a shared cluster, whose own metrics count other tests' requests too. It acts as the user given. */
export async function countingProxy(
  scene: Scene,
  cluster: SceneCluster,
  as = `podferry-${scene.id}`,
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
    const headers = { ...request.headers, "impersonate-user": as };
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
    kubeconfig: scene.workspace.write(`counted-${as}.kubeconfig`, stringify(document)),
    sweeps,
    requests,
    close,
  };
}
