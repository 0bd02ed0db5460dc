import type { IncomingMessage } from "node:http";
import type { TLSSocket } from "node:tls";
import type { KubeClient } from "../../kube/mod.ts";
import { digest } from "../../protocol/mod.ts";
import { Rejection } from "../rejection.ts";

export interface User {
  username: string;
  uid?: string;
  groups?: string[];
  extra?: Record<string, string[]>;
}

/** What a caller must be allowed to do to the node. */
export interface Permission {
  verb: "get" | "create";
  subresource: "proxy" | "metrics" | "stats";
}

const TOKEN_REVIEWS = "/apis/authentication.k8s.io/v1/tokenreviews";
const ACCESS_REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
/** A kubelet caches reviews for minutes. This is long enough for one review to serve a scrape of every mirror. */
const CACHE_MS = 10_000;

interface Review {
  status?: { authenticated?: boolean; user?: User; allowed?: boolean };
}

/** Authenticates and authorises callers as a kubelet does, by delegating both to the tenant's API server. */
export class Authorizer {
  readonly #tenant: KubeClient;
  readonly #reviews = new Map<string, Promise<Review>>();

  constructor(tenant: KubeClient) {
    this.#tenant = tenant;
  }

  async authenticate(request: IncomingMessage): Promise<User> {
    const user = holderOfCertificate(request.socket as TLSSocket) ?? (await this.#holderOfToken(request));
    if (user) return user;
    throw new Rejection(401, `Unauthorized: show a client certificate or a token that ${this.#tenant.name} accepts`);
  }

  /** Without a node, the permission must hold for all nodes. */
  async authorise({ username, ...rest }: User, permission: Permission, node: string | undefined): Promise<void> {
    const resourceAttributes = { ...permission, version: "v1", resource: "nodes", name: node };
    const { status } = await this.#review(ACCESS_REVIEWS, { ...rest, user: username, resourceAttributes });
    if (status?.allowed) return;
    const { verb, subresource } = permission;
    throw new Rejection(403, `Forbidden: ${username} may not ${verb} nodes/${subresource} in ${this.#tenant.name}`);
  }

  async #holderOfToken({ headers }: IncomingMessage): Promise<User | undefined> {
    const token = /^bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
    const status = token ? (await this.#review(TOKEN_REVIEWS, { token })).status : undefined;
    return status?.authenticated ? status.user : undefined;
  }

  /** Only successful reviews are cached, so that a new permission works at once, and rejected callers use no memory. */
  #review(path: string, spec: object): Promise<Review> {
    const key = digest(JSON.stringify(spec), 64);
    const known = this.#reviews.get(key);
    if (known) return known;
    const review = this.#tenant.request<Review>("POST", path, { body: { spec }, repeatable: true });
    const forget = (): boolean => this.#reviews.delete(key);
    this.#reviews.set(key, review);
    review.then(({ status }) => {
      if (status?.allowed || status?.authenticated) setTimeout(forget, CACHE_MS).unref();
      else forget();
    }, forget);
    return review;
  }
}

function holderOfCertificate(socket: TLSSocket): User | undefined {
  const subject = socket.authorized ? socket.getPeerCertificate().subject : undefined;
  if (typeof subject?.CN !== "string" || !subject.CN) return undefined;
  return { username: subject.CN, groups: [subject.O ?? [], "system:authenticated"].flat() };
}
