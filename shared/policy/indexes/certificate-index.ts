import {
  INGRESS,
  type Ingress,
  type Kind,
  type KubeObject,
  keyOf,
  NAMESPACE,
  type Namespace,
  parseKey,
  SECRET,
  sameKind,
} from "../../k8s/mod.ts";
import { digest, INGRESS_CERTIFICATES, type IngressCertificates } from "../../protocol/mod.ts";
import { coversNamespace } from "../forwarding.ts";
import { asksForIngress, tlsSecretsOf } from "../ingresses.ts";
import type { Index, IndexedCluster } from "./index.ts";

/** One version for the TLS Secrets of each of a link's Ingresses, so that a host hears nothing of other Secrets. */
export class CertificateIndex implements Index {
  readonly kind = INGRESS_CERTIFICATES;
  readonly sources = [NAMESPACE, SECRET, INGRESS];
  readonly link: string;
  readonly #cluster: IndexedCluster;
  readonly #namespaces = new Map<string, Namespace>();
  readonly #secretsByIngress = new Map<string, string[]>();
  readonly #ingressesBySecret = new Map<string, Set<string>>();

  constructor(link: string, cluster: IndexedCluster) {
    this.link = link;
    this.#cluster = cluster;
  }

  update(kind: Kind, key: string, object: KubeObject | undefined): string[] {
    if (sameKind(kind, SECRET)) return [...(this.#ingressesBySecret.get(key) ?? [])];
    if (sameKind(kind, INGRESS)) return this.#note(key, object ? this.#secretsOf(object) : []);
    // When a namespace's labels change, its Ingresses come again.
    if (object) this.#namespaces.set(key, object);
    else this.#namespaces.delete(key);
    return [];
  }

  keys(): Iterable<string> {
    return this.#secretsByIngress.keys();
  }

  get(key: string): IngressCertificates | undefined | "unknown" {
    const named = this.#secretsByIngress.get(key);
    if (!named) return undefined;
    const secrets = this.#cluster.listed(SECRET);
    if (!secrets) return "unknown";
    const version = digest(named.map((secret) => secrets.get(secret)?.version).join(), 12);
    return { ...INGRESS_CERTIFICATES, metadata: parseKey(key), version };
  }

  #secretsOf(ingress: Ingress): string[] {
    const { namespace = "" } = ingress.metadata;
    const link = this.#cluster.links("tenant").find(({ name }) => name === this.link);
    if (!link || !asksForIngress(ingress, link) || !coversNamespace(link, this.#namespaces.get(namespace))) return [];
    return tlsSecretsOf(ingress).map((name) => keyOf({ namespace, name }));
  }

  #note(ingress: string, secrets: string[]): string[] {
    const before = this.#secretsByIngress.get(ingress) ?? [];
    if (before.join() === secrets.join()) return [];
    for (const secret of before) {
      const ingresses = this.#ingressesBySecret.get(secret);
      ingresses?.delete(ingress);
      if (ingresses?.size === 0) this.#ingressesBySecret.delete(secret);
    }
    for (const secret of secrets) {
      this.#ingressesBySecret.set(secret, (this.#ingressesBySecret.get(secret) ?? new Set<string>()).add(ingress));
    }
    if (secrets.length > 0) this.#secretsByIngress.set(ingress, secrets);
    else this.#secretsByIngress.delete(ingress);
    return [ingress];
  }
}
