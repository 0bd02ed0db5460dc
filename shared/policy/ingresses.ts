// Which of a tenant's Ingresses are for a link, and what they may take along.
import { type Ingress, isDnsSubdomain, type KubeObject, type Secret } from "../k8s/mod.ts";
import { type KeyPair, LABEL } from "../protocol/mod.ts";
import type { LinkConfig } from "./link.ts";

/** How an Ingress named its class before `spec.ingressClassName`. Controllers still go by it, and some prefer it. */
export const CLASS_ANNOTATION = "kubernetes.io/ingress.class";

export const MOST_TLS_ENTRIES = 100;

/** Of a certificate chain and its key together, in base64. */
export const LONGEST_KEY_PAIR = 64 * 1024;

export function ingressClassOf({ spec, metadata }: Ingress): string | undefined {
  return spec?.ingressClassName || metadata.annotations?.[CLASS_ANNOTATION] || undefined;
}

export function asksForIngress(ingress: Ingress, { host, expose }: LinkConfig): boolean {
  const className = ingressClassOf(ingress);
  return className ? className === host : expose?.default === true;
}

/** Whether podferry made a tenant's IngressClass for this host. */
export function isIngressClassOf(host: string, { metadata }: KubeObject): boolean {
  return metadata.name === host && metadata.labels?.[LABEL.host] === host;
}

/** The names of the Secrets that a host may ask for on an Ingress's behalf. */
export function tlsSecretsOf({ spec }: Ingress): string[] {
  const entries = spec?.tls ?? [];
  if (entries.length > MOST_TLS_ENTRIES) return [];
  return [...new Set(entries.map(({ secretName = "" }) => secretName).filter(isDnsSubdomain))];
}

/** Whether a host keeps this name for the checked copy of an Ingress's certificate. */
export function isCertificateName(name: string): boolean {
  return /^podferry-tls-[0-9a-f]{16}$/.test(name);
}

/** All that a host gets of a Secret that an Ingress names. */
export function keyPairOf({ metadata, data = {} }: Secret): KeyPair {
  const { "tls.crt": certificate, "tls.key": key } = data;
  const isGiven = certificate && key && certificate.length + key.length <= LONGEST_KEY_PAIR;
  return { secretName: metadata.name, ...(isGiven && { certificate, key }) };
}
