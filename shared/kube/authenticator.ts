import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../diagnostics/mod.ts";
import { type Access, type ClusterSource, findAccess } from "./access.ts";
import { type AuthSettings, Credentials } from "./credentials.ts";
import { Pool } from "./pool.ts";

/** Credentials, and the connections that are made with them. */
export interface Login extends AuthSettings {
  pool: Pool;
}

/** Keeps one cluster's login fresh, so that a request finds it ready and reads no file. */
export class Authenticator {
  readonly server: string;
  readonly #source: ClusterSource;
  readonly #closing = new AbortController();
  #access: Access;
  #credentials: Credentials;
  #login?: Login;
  #renewal?: Promise<Login>;

  constructor(source: ClusterSource) {
    this.#access = findAccess(source);
    requireFiles(source.name, this.#access);
    // A later `kubectl config use-context` must not move this client to another cluster.
    this.#source = { ...source, context: this.#access.context };
    this.#credentials = new Credentials(this.#access);
    this.server = this.#access.cluster.server;
  }

  /** The login, unless it must be renewed first. */
  get current(): Login | undefined {
    return this.#login && Date.now() < this.#login.staleAt ? this.#login : undefined;
  }

  renew(): Promise<Login> {
    this.#renewal ??= this.#logIn().finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  /** Starts over from the kubeconfig, once for all the requests that failed with this login. */
  discard(login: Login): void {
    if (login !== this.#login || login.staleAt === 0) return;
    login.staleAt = 0;
    this.#access = this.#reload();
    this.#credentials = new Credentials(this.#access);
  }

  close(): void {
    this.#closing.abort(new Error("the client is closed"));
    this.#login?.pool.close();
    this.#login = undefined;
  }

  async #logIn(): Promise<Login> {
    const { signal } = this.#closing;
    signal.throwIfAborted();
    const auth = await this.#credentials.read(signal);
    signal.throwIfAborted();
    const last = this.#login;
    const pool = last && isDeepStrictEqual(last.tls, auth.tls) ? last.pool : new Pool(this.#access.cluster, auth.tls);
    if (pool !== last?.pool) last?.pool.retire();
    this.#login = { ...auth, pool };
    return this.#login;
  }

  /** A file that is half written, or that now describes another server, changes nothing. */
  #reload(): Access {
    try {
      const access = findAccess(this.#source);
      return access.cluster.server === this.server ? access : this.#access;
    } catch {
      return this.#access;
    }
  }
}

function requireFiles(name: string, { cluster, user }: Access): void {
  const files = [cluster["certificate-authority"], user["client-certificate"], user["client-key"], user.tokenFile];
  const missing = files.find((file) => file && !existsSync(file));
  if (!missing) return;
  throw new UsageError(
    `cluster "${name}": its kubeconfig names ${missing}, which does not exist. Restore the file, or correct the path`,
  );
}
