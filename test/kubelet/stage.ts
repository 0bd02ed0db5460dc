import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { createServer, type RequestOptions, request } from "node:https";
import type { Socket } from "node:net";
import { text } from "node:stream/consumers";
import { parse } from "yaml";
import { createAuthority } from "../../infra/lab/authority.ts";
import { freePort } from "../../infra/programs/mod.ts";
import type { Scene, SceneCluster } from "../support/mod.ts";

/** A host's kubelet. A log repeats its request and, when followed, stays open. An upgrade does so too, and echoes. */
export async function mockKubelet(): Promise<{ port: number; streams: Set<Socket>; close(): void }> {
  const streams = new Set<Socket>();
  const hold = (socket: Socket) =>
    streams.add(socket.on("error", () => {}).once("close", () => streams.delete(socket)));
  const identity = await (await createAuthority("mock")).issue("CN=node");
  const server = createServer({ ...identity, maxHeaderSize: 2 ** 20 }, ({ url, socket }, response) => {
    response.write(`${url}\n`);
    if (url?.includes("follow=true")) hold(socket);
    else response.end();
  });
  server.on("upgrade", ({ url, headers }: IncomingMessage, socket: Socket) => {
    hold(socket);
    socket.write(
      `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: ${headers.upgrade}\r\n\r\n${url}\n`,
    );
    socket.pipe(socket);
  });
  const port = await freePort();
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { port, streams, close: () => server.close().closeAllConnections() };
}

/** The scene's `clusters`, with the tenant's kubelet API on. */
export function withKubelet({ tenant, host }: Scene, kubelet: object): Record<string, unknown> {
  return {
    clusters: {
      [tenant.name]: { kubeconfig: tenant.kubeconfig, kubelet },
      [host.name]: { kubeconfig: host.kubeconfig },
    },
  };
}

/** A cluster's administrator's certificate, and the authority that signs for the cluster. */
export function administratorOf({ kubeconfig }: SceneCluster): { cert: string; key: string; ca: string } {
  const { clusters, users } = parse(readFileSync(kubeconfig, "utf8"));
  return {
    cert: atob(users[0].user["client-certificate-data"]),
    key: atob(users[0].user["client-key-data"]),
    ca: atob(clusters[0].cluster["certificate-authority-data"]),
  };
}

export function dial(port: number, path: string, options: RequestOptions) {
  return request({ host: "127.0.0.1", port, path, agent: false, rejectUnauthorized: false, ...options }).end();
}

/** The answer's status and text, as one line. */
export async function answerTo(port: number, path: string, options: RequestOptions): Promise<string> {
  const [response] = await once(dial(port, path, options), "response");
  return `${response.statusCode} ${await text(response)}`;
}
