import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { KubeClient } from "../../shared/kube/client.ts";

export interface Received {
  request: IncomingMessage;
  url: URL;
  body: string;
}

export type Reply = (response: ServerResponse, received: Received) => void;

export interface MockCluster {
  server: string;
  received: Received[];
  connect(user?: object): KubeClient;
}

/** For tests: a server that misbehaves on cue. It gives the replies in turn, and repeats the last. */
export async function mockCluster(...replies: Reply[]): Promise<MockCluster> {
  const received: Received[] = [];
  const listener = createServer(async (request, response) => {
    const entry = { request, url: new URL(request.url ?? "", server), body: await text(request) };
    received.push(entry);
    (replies[received.length - 1] ?? replies.at(-1))?.(response, entry);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const server = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  onTestFinished(() => listener.close().closeAllConnections());
  const connect = (user: object = {}): KubeClient =>
    connectTo(join(folderWith({ config: kubeconfigOf({ server }, user) }), "config"));
  return { server, received, connect };
}

export function connectTo(kubeconfig?: string, context?: string): KubeClient {
  const client = KubeClient.connect({ name: "east", kubeconfig, context });
  onTestFinished(() => client.close());
  return client;
}

export function kubeconfigOf(cluster: object, user: object = {}, name = "main"): string {
  return JSON.stringify({
    "current-context": name,
    contexts: [{ name, context: { cluster: name, user: name } }],
    clusters: [{ name, cluster }],
    users: [{ name, user }],
  });
}

export function folderWith(files: Record<string, string>): string {
  const folder = mkdtempSync(join(tmpdir(), "podferry-kube-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content, { mode: 0o700 });
  return folder;
}

export function json(body: unknown, code = 200, headers = {}): Reply {
  return (response) =>
    response.writeHead(code, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

export function failure(code: number, reason: string, message = reason, headers = {}): Reply {
  return json({ kind: "Status", code, reason, message }, code, headers);
}

export const hangUp: Reply = (response) => response.destroy();
export const silence: Reply = () => {};
