import type { LinkConfig } from "podferry";
import { isDnsSubdomain } from "podferry/k8s";
import { allowFields, allowInteger, allowList, allowText, exposedMarks } from "podferry/policy";
import { GATEWAY_GROUP, isOffered, type ParentRef, type Route } from "./route.ts";
import { ruleFields } from "./rule-fields.ts";

const MOST_PARENTS = 32;

/** Any text passes here. The sync's guard checks that the hostname is the tenant's. */
const hostname = allowText(() => true, "a hostname");
const listener = allowFields({
  sectionName: allowText(isDnsSubdomain, "a listener's name"),
  port: allowInteger(1, 65535),
});

/** The copy of a route, if the host offers one of its parents. Its other parents are not the host's concern. */
export function hostRoute(source: Route, link: LinkConfig): { metadata: object; spec: Route["spec"] } | undefined {
  const { parentRefs, ...fields } = source.spec ?? {};
  const parents = allowList((parent) => parent as ParentRef, MOST_PARENTS)(parentRefs ?? [], "spec.parentRefs");
  const hostParents = parents.flatMap((parent, index): ParentRef[] => {
    if (!isOffered(parent, source, link)) return [];
    const { namespace = source.metadata.namespace, name, sectionName, port } = parent;
    const section = listener({ sectionName, port }, `spec.parentRefs[${index}]`);
    return [{ group: GATEWAY_GROUP, kind: "Gateway", namespace, name, ...section }];
  });
  if (hostParents.length === 0) return undefined;
  const specFields = allowFields({
    hostnames: allowList(hostname, 16),
    rules: allowList(ruleFields(source.kind, link.tenant), 16),
  });
  const spec = { ...(specFields(fields, "spec") as Route["spec"]), parentRefs: hostParents };
  return { metadata: exposedMarks(source, link), spec };
}
