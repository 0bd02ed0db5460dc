// Which objects go first when a list is long, and which keep their room when a stream is nearly full.
import { EVENT, isAmong, isKind, isTerminating, type KubeObject, NAMESPACE, NODE, POD, sameKind } from "../k8s/mod.ts";
import { isVirtual, REFERENCE } from "../protocol/mod.ts";

/** During a relist, Pending and Terminating pods are published first, with the nodes and namespaces that they need. */
export function canWait(object: KubeObject): boolean {
  if (isKind(POD, object)) return object.status?.phase !== "Pending" && !isTerminating(object);
  return !isAmong([NODE, NAMESPACE], object);
}

/** Events are many, and so may be the missing names in one pod. Neither must keep other pods out of a stream. */
export function importanceOf(object: KubeObject): "bulk" | "ordinary" | "essential" {
  const isMissingName = isKind(REFERENCE, object) && object.version === undefined;
  if (isMissingName || sameKind(EVENT, object)) return "bulk";
  return isVirtual(object) || isAmong([NODE, NAMESPACE], object) ? "essential" : "ordinary";
}

/** Whether a stub is published while a stream has no room for the object itself. A pod must still be able to end. */
export function needsStub(object: KubeObject): boolean {
  return sameKind(POD, object);
}
