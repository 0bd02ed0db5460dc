import { Buffer } from "node:buffer";
import { readFile } from "node:fs/promises";
import type { OutgoingHttpHeaders } from "node:http";
import type { RequestOptions } from "node:https";
import { KubeConfig } from "@kubernetes/client-node";
import type { Access } from "./access.ts";
import { type ExecCredential, runExecPlugin } from "./exec-plugin.ts";
import type { UserEntry } from "./kubeconfig.ts";

/** How long a rotated token or certificate file may go unnoticed, while the old one still works. */
const REREAD_MS = 60_000;

export interface TlsSettings {
  ca?: string;
  cert?: string;
  key?: string;
  servername?: string;
  rejectUnauthorized?: boolean;
}

export interface Proof {
  tls: TlsSettings;
  headers: OutgoingHttpHeaders;
  /** When to ask again, by `Date.now()`. */
  staleAt: number;
}

/** Turns a kubeconfig's user into what a request carries. */
export class Credentials {
  readonly #access: Access;
  readonly #config = new KubeConfig();
  #issued?: ExecCredential;

  constructor(access: Access) {
    this.#access = access;
    this.#config.loadFromString(
      JSON.stringify({
        "current-context": "only",
        contexts: [{ name: "only", context: { cluster: "only", user: "only" } }],
        // The agent that `KubeConfig` builds goes unused, and it would refuse to build one for plain HTTP.
        clusters: [{ name: "only", cluster: { ...access.cluster, server: "https://unused", "proxy-url": undefined } }],
        users: [{ name: "only", user: { ...access.user, exec: undefined, as: undefined } }],
      }),
    );
  }

  async read(signal: AbortSignal): Promise<Proof> {
    const { user } = this.#access;
    const options: RequestOptions = {};
    await this.#config.applyToHTTPSOptions(options);
    const issued = await this.#issue(signal);
    const token = user.tokenFile ? (await readFile(user.tokenFile, "utf8")).trim() : issued?.token;

    const headers: OutgoingHttpHeaders = { ...(options.headers as OutgoingHttpHeaders), ...impersonation(user) };
    if (token) headers.Authorization = `Bearer ${token}`;
    else if (options.auth) headers.Authorization ??= `Basic ${Buffer.from(options.auth).toString("base64")}`;
    const tls = {
      ca: options.ca?.toString(),
      cert: issued?.clientCertificateData ?? options.cert?.toString(),
      key: issued?.clientKeyData ?? options.key?.toString(),
      servername: options.servername,
      rejectUnauthorized: options.rejectUnauthorized,
    };
    return { tls, headers, staleAt: Math.min(Date.now() + REREAD_MS, expiryOf(issued)) };
  }

  async #issue(signal: AbortSignal): Promise<ExecCredential | undefined> {
    const { user, cluster } = this.#access;
    // As in kubectl, a token that is written down overrides the plugin.
    if (!user.exec || user.token || user.tokenFile) return undefined;
    if (!this.#issued || expiryOf(this.#issued) <= Date.now()) {
      this.#issued = await runExecPlugin(user.exec, cluster, signal);
    }
    return this.#issued;
  }
}

/** A credential that states no expiry lasts until a server refuses it. */
function expiryOf(credential: ExecCredential | undefined): number {
  return Date.parse(credential?.expirationTimestamp ?? "") || Number.POSITIVE_INFINITY;
}

function impersonation(user: UserEntry): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = {};
  if (user.as) headers["Impersonate-User"] = user.as;
  if (user["as-uid"]) headers["Impersonate-Uid"] = user["as-uid"];
  if (user["as-groups"]?.length) headers["Impersonate-Group"] = user["as-groups"];
  for (const [key, values] of Object.entries(user["as-user-extra"] ?? {})) {
    headers[`Impersonate-Extra-${encodeURIComponent(key)}`] = values;
  }
  return headers;
}
