import { Buffer } from "node:buffer";
import { readFile } from "node:fs/promises";
import type { OutgoingHttpHeaders } from "node:http";
import type { Access } from "./access.ts";
import { type ExecCredential, runExecPlugin } from "./exec-plugin.ts";
import type { UserEntry } from "./kubeconfig.ts";
import { systemAuthorities } from "./system-authorities.ts";

/** How long a rotated token or certificate file may go unnoticed, while the old one still works. */
const REREAD_MS = 60_000;

export interface TlsSettings {
  ca?: string | string[];
  cert?: string;
  key?: string;
  servername?: string;
  rejectUnauthorized?: boolean;
}

export interface AuthSettings {
  tls: TlsSettings;
  headers: OutgoingHttpHeaders;
  /** When to ask again, by `Date.now()`. */
  staleAt: number;
}

/** Turns a kubeconfig's user into what a request carries. */
export class Credentials {
  readonly #access: Access;
  #systemAuthorities?: string[];
  #issued?: ExecCredential;
  #provider?: () => Promise<string | undefined>;

  constructor(access: Access) {
    this.#access = access;
  }

  async read(signal: AbortSignal): Promise<AuthSettings> {
    const { user, cluster } = this.#access;
    const issued = await this.#issue(signal);
    const authorization = await this.#authorization(issued);
    const tls = {
      ca: await this.#authorities(),
      cert: issued?.clientCertificateData ?? (await pem(user["client-certificate"], user["client-certificate-data"])),
      key: issued?.clientKeyData ?? (await pem(user["client-key"], user["client-key-data"])),
      servername: cluster["tls-server-name"] || undefined,
      rejectUnauthorized: cluster["insecure-skip-tls-verify"] === true ? false : undefined,
    };
    const headers = { ...impersonation(user), ...(authorization && { Authorization: authorization }) };
    return { tls, headers, staleAt: Math.min(Date.now() + REREAD_MS, expiryOf(issued)) };
  }

  async #authorities(): Promise<TlsSettings["ca"]> {
    const { cluster } = this.#access;
    const named = await pem(cluster["certificate-authority"], cluster["certificate-authority-data"]);
    if (named || cluster["insecure-skip-tls-verify"] === true || cluster.server.startsWith("http:")) return named;
    this.#systemAuthorities ??= await systemAuthorities();
    return this.#systemAuthorities;
  }

  async #authorization(issued: ExecCredential | undefined): Promise<string | undefined> {
    const { user } = this.#access;
    const token = user.tokenFile ? (await readFile(user.tokenFile, "utf8")).trim() : (issued?.token ?? user.token);
    if (token) return `Bearer ${token}`;
    if (user["auth-provider"]) {
      // Imported on demand, because loading the client library takes longer than all the rest of start-up.
      this.#provider ??= (await import("./auth-provider.ts")).authProvider(user["auth-provider"]);
      return this.#provider();
    }
    return user.username && `Basic ${Buffer.from(`${user.username}:${user.password ?? ""}`).toString("base64")}`;
  }

  async #issue(signal: AbortSignal): Promise<ExecCredential | undefined> {
    const { user, cluster } = this.#access;
    if (!user.exec || hasOwnCredentials(user)) return undefined;
    if (!this.#issued || expiryOf(this.#issued) <= Date.now()) {
      this.#issued = await runExecPlugin(user.exec, cluster, signal);
    }
    return this.#issued;
  }
}

/** As in kubectl, static credentials in the kubeconfig override the plugin, which is then not run. */
function hasOwnCredentials(user: UserEntry): boolean {
  const certificate = user["client-certificate"] || user["client-certificate-data"];
  const key = user["client-key"] || user["client-key-data"];
  return Boolean(user.token || user.tokenFile || user.username || (certificate && key));
}

async function pem(file: string | undefined, data: string | undefined): Promise<string | undefined> {
  if (file) return readFile(file, "utf8");
  return data ? Buffer.from(data, "base64").toString() : undefined;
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
