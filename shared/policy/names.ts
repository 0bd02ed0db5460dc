import { type Kind, type KubeObject, NAMESPACE, type ObjectName, SERVICE, sameKind } from "../k8s/mod.ts";
import { digest, LABEL, memoized } from "../protocol/mod.ts";
import type { LinkConfig } from "./link.ts";

/** The name itself if it is short enough, and otherwise its beginning with a hash of the whole. */
export function shortened(name: string, limit: number): string {
  if (name.length <= limit) return name;
  return `${name.slice(0, limit - 7).replace(/[-.]+$/, "")}-${digest(name, 6)}`;
}

const suffixOf = memoized((owner) => digest(owner, 6));

/** The host's namespace for one of a tenant's: `<tenant>-<namespace>-<hash>`, cut to fit. A stored format. */
export function hostNamespace(tenant: string, namespace: string): string {
  return `${`${tenant}-${namespace}`.slice(0, 56)}-${suffixOf(`${tenant}/${namespace}`)}`;
}

/** Where a host has what a link keeps for the whole tenant. No host namespace ends like this, since each ends in a hash. */
export function systemNamespace(tenant: string): string {
  return `podferry-${tenant.slice(0, 40)}-${suffixOf(tenant)}-system`;
}

/** What a function calls the system namespace. No tenant namespace can have this name. */
export const SYSTEM_NAMESPACE = "(system)";

export function isSystemNamespace({ metadata: { name, labels } }: KubeObject): boolean {
  const tenant = labels?.[LABEL.tenant];
  return tenant !== undefined && name === systemNamespace(tenant);
}

export interface Owner {
  tenant: string;
  namespace: string;
}

/** Whose a host object is. Its labels count only inside the host namespace that they name. */
export function ownerOf(object: KubeObject): Owner | undefined {
  const { labels, name, namespace: within } = object.metadata;
  const tenant = labels?.[LABEL.tenant];
  const namespace = labels?.[LABEL.tenantNamespace];
  if (!tenant || !namespace) return undefined;
  const actual = sameKind(NAMESPACE, object) ? name : within;
  return actual === hostNamespace(tenant, namespace) ? { tenant, namespace } : undefined;
}

/** The object as it would be in another namespace. For a Namespace, that is its name. */
export function inNamespace<T extends KubeObject>(object: T, namespace: string): T {
  const field = sameKind(NAMESPACE, object) ? "name" : "namespace";
  return { ...object, metadata: { ...object.metadata, [field]: namespace } };
}

/** The name of a host node's mirror, by the link's `nodes.name`. */
export function mirrorName({ nodes }: LinkConfig, node: string): string {
  return nodes.name.replace("{node}", node);
}

/** The host node that a mirror of this name would stand for, if the link gives such names. */
export function nodeNamedBy({ nodes }: LinkConfig, mirror: string): string | undefined {
  const [prefix = "", suffix = ""] = nodes.name.split("{node}");
  const fits = mirror.length > prefix.length + suffix.length && mirror.startsWith(prefix) && mirror.endsWith(suffix);
  return fits ? mirror.slice(prefix.length, mirror.length - suffix.length) : undefined;
}

/** ConfigMaps that a platform puts in every namespace, the host's too, and the names of the tenant's copies. */
export const PLATFORM_CONFIG_MAPS: ReadonlyMap<string, string> = new Map([
  ["kube-root-ca.crt", "podferry-root-ca.crt"],
  ["istio-ca-root-cert", "podferry-istio-ca-root-cert"],
  ["openshift-service-ca.crt", "podferry-openshift-service-ca.crt"],
]);

/** Begins the name of a ConfigMap's or Secret's second copy, which exists only while the original does. */
export const ALIAS_PREFIX = "podferry-env.";

export function tokenSecretName(tenantUid: string): string {
  return `podferry-token-${tenantUid}`;
}

/** Tells an IP address from a host name, where the text is known to be one of the two. */
export function isIpAddress(host: string): boolean {
  return host.includes(":") || /^[\d.]+$/.test(host);
}

/** The tenant namespace that an object is in, or that it is. */
export function homeOf(kind: Kind, { namespace, name }: ObjectName): string | undefined {
  return sameKind(kind, NAMESPACE) ? name : namespace;
}

/** The Service that leads to a cluster's own API server, which is never copied. */
export function isApiServerService(kind: Kind, key: string): boolean {
  return sameKind(kind, SERVICE) && key === "default/kubernetes";
}
