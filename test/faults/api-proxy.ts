import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { Agent, request } from "node:https";
import type { AddressInfo } from "node:net";
import { parse, stringify } from "yaml";
import type { SceneCluster, Workspace } from "../support/mod.ts";

export interface Failure {
  code: number;
  reason: string;
  retryAfterSeconds?: number;
  /** The API server gets the request all the same, so the failure hides an effect. */
  afterEffect?: boolean;
}

export interface Asked {
  method: string;
  path: string;
  query: URLSearchParams;
}

/** A proxy on loopback between podferry and a lab's API server, which injects faults. */
export class ApiProxy {
  /** Decides which requests fail. */
  interfere?: (asked: Asked) => Failure | undefined;
  /** How many requests it has failed. */
  failed = 0;
  /** No request gets an answer. */
  isDown = false;
  readonly #workspace: Workspace;
  readonly #name: string;
  readonly #upstream: string;
  readonly #agent: Agent;
  readonly #server = createServer((incoming, outgoing) => this.#serve(incoming, outgoing));
  readonly #watches = new Map<ServerResponse, IncomingMessage>();
  #token = "";

  constructor(workspace: Workspace, { name, kubeconfig }: SceneCluster) {
    const { clusters, users } = parse(readFileSync(kubeconfig, "utf8"));
    const { cluster } = clusters[0];
    const { user } = users[0];
    const [ca, cert, key] = [
      cluster["certificate-authority-data"],
      user["client-certificate-data"],
      user["client-key-data"],
    ].map(atob);
    this.#workspace = workspace;
    this.#name = name;
    this.#upstream = cluster.server;
    this.#agent = new Agent({ ca, cert, key, keepAlive: true });
  }

  /** Returns the path of a kubeconfig that leads here. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.#workspace.lab.signal.addEventListener("abort", () => this.#close());
    const { port } = this.#server.address() as AddressInfo;
    const name = this.#name;
    const kubeconfig = {
      "current-context": name,
      contexts: [{ name, context: { cluster: name, user: name } }],
      clusters: [{ name, cluster: { server: `http://127.0.0.1:${port}`, "insecure-skip-tls-verify": true } }],
      users: [{ name, user: { tokenFile: this.issueToken() } }],
    };
    return this.#workspace.write(`${name}-proxy.kubeconfig`, stringify(kubeconfig));
  }

  /** Puts a new token in podferry's token file, and returns that file's path. */
  issueToken(): string {
    this.#token = randomUUID();
    return this.#workspace.write(`${this.#name}.token`, this.#token);
  }

  expireToken(): void {
    this.#token = randomUUID();
  }

  cutWatches(): void {
    for (const outgoing of this.#watches.keys()) outgoing.destroy();
  }

  /** The open watches stay open, and say nothing more, as behind a firewall that has forgotten them. */
  silenceWatches(): number {
    for (const answer of this.#watches.values()) answer.unpipe().resume();
    return this.#watches.size;
  }

  #serve(incoming: IncomingMessage, outgoing: ServerResponse): void {
    if (this.isDown) {
      outgoing.destroy();
      return;
    }
    const { method = "GET", url = "/" } = incoming;
    const { pathname: path, searchParams: query } = new URL(url, this.#upstream);
    const { authorization, host, ...headers } = incoming.headers;
    const failure =
      authorization === `Bearer ${this.#token}`
        ? this.interfere?.({ method, path, query })
        : { code: 401, reason: "Unauthorized" };
    if (failure && !failure.afterEffect) {
      this.#fail(outgoing, failure);
      return;
    }

    const forwarded = request(this.#upstream, { path: url, method, headers, agent: this.#agent }, (answer) => {
      answer.on("error", () => outgoing.destroy());
      if (failure) {
        answer.resume().on("end", () => this.#fail(outgoing, failure));
        return;
      }
      outgoing.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
      answer.pipe(outgoing);
      if (query.has("watch")) this.#watches.set(outgoing, answer);
    });
    forwarded.on("error", () => outgoing.destroy());
    outgoing.on("close", () => {
      this.#watches.delete(outgoing);
      if (!outgoing.writableFinished) forwarded.destroy();
    });
    incoming.pipe(forwarded);
  }

  #fail(outgoing: ServerResponse, { code, reason, retryAfterSeconds }: Failure): void {
    this.failed++;
    const retry = retryAfterSeconds === undefined ? {} : { "retry-after": retryAfterSeconds };
    outgoing.writeHead(code, { "content-type": "application/json", ...retry });
    outgoing.end(JSON.stringify({ kind: "Status", status: "Failure", code, reason, message: `injected ${reason}` }));
  }

  #close(): void {
    this.#server.close().closeAllConnections();
    this.#agent.destroy();
  }
}
