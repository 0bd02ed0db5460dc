import { messageOf } from "../../diagnostics/mod.ts";
import {
  type AnyObject,
  ApiError,
  isMapping,
  NAMESPACE,
  NODE,
  POD,
  SERVICE,
  sameKind,
  strategicMergeAny,
} from "../../k8s/mod.ts";
import type { PatchOptions } from "../../sdk/mod.ts";

const WITH_STATUS_SUBRESOURCE = [POD, NODE, NAMESPACE, SERVICE];

/** The object after a patch, of which only the part that its subresource may change counts. */
export function patched(current: AnyObject, patch: object, { type, subresource }: PatchOptions): AnyObject {
  const next = (type === "strategic" ? mergeStrategically(current, patch) : mergeJson(current, patch)) as AnyObject;
  const { name, namespace, uid, creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds } = current.metadata;
  if ((next.metadata.uid ?? uid) !== uid) {
    throw new ApiError(422, "Invalid", `${current.kind} "${name}" is invalid: metadata.uid: field is immutable`);
  }
  if (subresource === "status") return { ...current, status: next.status };
  if (subresource) return { ...current, spec: next.spec };
  const fixed = { name, namespace, uid, creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds };
  const { status } = WITH_STATUS_SUBRESOURCE.some((kind) => sameKind(kind, current)) ? current : next;
  return { ...next, metadata: { ...next.metadata, ...fixed }, status };
}

/** RFC 7386. */
export function mergeJson(original: unknown, patch: unknown): unknown {
  if (!isMapping(patch)) return patch;
  const fields = new Map(Object.entries(isMapping(original) ? original : {}));
  for (const [field, change] of Object.entries(patch)) {
    if (change === null) fields.delete(field);
    else if (change !== undefined) fields.set(field, mergeJson(fields.get(field), change));
  }
  return Object.fromEntries(fields);
}

function mergeStrategically(current: AnyObject, patch: object): unknown {
  try {
    return strategicMergeAny(current, JSON.parse(JSON.stringify(patch)));
  } catch (error) {
    throw new ApiError(400, "BadRequest", messageOf(error));
  }
}
