// What a tenant tells a host of its Ingresses' certificates, and why a host refuses an Ingress or a route.
import type { KubeObject } from "../k8s/mod.ts";
import { virtualKind } from "./virtual-objects.ts";

/** From a tenant's bridge, under the name of an Ingress that asks for the link's class and names TLS Secrets. */
export interface IngressCertificates extends KubeObject {
  /** Changes with any of those Secrets. */
  version?: string;
  /** Only in the answer to a live read, and so never in a stream: one for each of those Secrets that exists. */
  keyPairs?: KeyPair[];
}
export const INGRESS_CERTIFICATES = virtualKind<IngressCertificates>("IngressCertificates");

/** A Secret's `tls.crt` and `tls.key`, in base64. Both are unset if either is missing or too large. */
export interface KeyPair {
  secretName: string;
  certificate?: string;
  key?: string;
}

/** The reasons of the Events that podferry gives an Ingress or a route, besides those of any sync. */
export const EXPOSE_REASON = {
  hostname: "HostnameRefused",
  backend: "BackendRefused",
  field: "FieldRefused",
  classNotServed: "ClassNotServed",
  certificateMissing: "CertificateMissing",
  certificate: "CertificateRefused",
} as const;
