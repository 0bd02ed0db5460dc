import { createAuthority, type Identity } from "../../infra/lab/authority.ts";
import {
  INGRESS,
  type Ingress,
  type ObjectName,
  SECRET,
  SERVICE,
  type Secret,
  type Service,
} from "../../shared/k8s/mod.ts";

export const AUTHORITY = await createAuthority("Example Root");

/** A certificate for these names, of which the first is its common name too. */
export function identityFor(...names: string[]): Promise<Identity> {
  return AUTHORITY.issue(`CN=${names[0]}`, names);
}

export function tlsData({ cert, key }: Identity): Record<"tls.crt" | "tls.key", string> {
  return { "tls.crt": btoa(cert), "tls.key": btoa(key) };
}

export function tlsSecret(metadata: ObjectName, identity: Identity): Secret {
  return { ...SECRET, metadata, type: "kubernetes.io/tls", data: { ...tlsData(identity), "ca.crt": btoa("more") } };
}

export function sampleService(metadata: ObjectName, spec: Service["spec"] = {}): Service {
  return { ...SERVICE, metadata, spec: { ports: [{ port: 80 }], ...spec } };
}

/** An Ingress with one rule, which leads to the Service `web` unless told. */
export function sampleIngress(
  metadata: Ingress["metadata"],
  host: string | undefined,
  {
    to = "web",
    path = "/",
    pathType = "Prefix",
    ...spec
  }: Ingress["spec"] & Partial<Record<"to" | "path" | "pathType", string>> = {},
): Ingress {
  const paths = [{ path, pathType, backend: { service: { name: to, port: { number: 80 } } } }];
  return { ...INGRESS, metadata, spec: { ingressClassName: "east", rules: [{ host, http: { paths } }], ...spec } };
}
