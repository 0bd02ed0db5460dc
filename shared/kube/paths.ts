import type { Kind, ObjectName } from "../k8s/mod.ts";
import type { Resource } from "./resources.ts";

export function groupPath(apiVersion: string): string {
  const slash = apiVersion.indexOf("/");
  if (slash < 0) return `/api/${segment(apiVersion, "API version")}`;
  const group = segment(apiVersion.slice(0, slash), "API group");
  return `/apis/${group}/${segment(apiVersion.slice(slash + 1), "API version")}`;
}

/** Without a namespace, this is the collection across all of them. */
export function collectionPath(kind: Kind, { plural, namespaced }: Resource, namespace?: string): string {
  const scope = namespaced && namespace !== undefined ? `/namespaces/${segment(namespace, "namespace")}` : "";
  return `${groupPath(kind.apiVersion)}${scope}/${plural}`;
}

export function objectPath(kind: Kind, resource: Resource, object: ObjectName, subresource?: string): string {
  const path = `${collectionPath(kind, resource, object.namespace ?? "")}/${segment(object.name, "name")}`;
  return subresource === undefined ? path : `${path}/${segment(subresource, "subresource")}`;
}

/** Leaves out the parameters that are empty. */
export function withQuery(path: string, parameters: Record<string, string | number | boolean | undefined>): string {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return `${path}?${given.map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`).join("&")}`;
}

/** A name may come from a peer. Escaping a slash is not enough, because the server routes by the decoded path. */
function segment(text: string, what: string): string {
  if (typeof text !== "string" || /^\.{0,2}$|[/%]/.test(text)) {
    throw new Error(`invalid ${what} ${JSON.stringify(text)}: it may not be empty, "." or "..", or contain "/" or "%"`);
  }
  return encodeURIComponent(text);
}
