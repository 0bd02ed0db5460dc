import { ApiError, type KubeObject, matchesSelector, parseSelector } from "../../k8s/mod.ts";
import type { Query } from "../../routing/mod.ts";

/** Tells the objects that a list request asks for. Unlike an API server, it takes any field in a field selector. */
export function filterFor({ namespace, labelSelector = "", fieldSelector = "" }: Query): (one: KubeObject) => boolean {
  const labels = parseSelector(labelSelector);
  const fields = fieldSelector.split(",").filter(Boolean).map(fieldFilter);
  return (object) =>
    (!namespace || object.metadata.namespace === namespace) &&
    matchesSelector(labels, object.metadata.labels) &&
    fields.every((holds) => holds(object));
}

function fieldFilter(term: string): (object: KubeObject) => boolean {
  const [, path, sign, wanted] = /^([^!=]+)(!=|==?)(.*)$/.exec(term) ?? [];
  if (!path) throw new ApiError(400, "BadRequest", `invalid selector: can't understand '${term}'`);
  const child = (value: unknown, field: string): unknown => (value as Record<string, unknown> | undefined)?.[field];
  return (object) => (String(path.split(".").reduce(child, object) ?? "") === wanted) !== (sign === "!=");
}
