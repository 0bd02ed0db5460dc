import { ANNOTATION, isKind, type KubeObject, NODE, POD, SECRET, sameKind } from "../model/mod.ts";

/** An object without what must never reach the bus, and without bulk that no function reads. */
export function trim(object: KubeObject, metadataOnly: boolean): KubeObject {
  const { apiVersion, kind, ...fields } = object;
  // `kubectl apply` leaves the contents in an annotation.
  if (metadataOnly || sameKind(SECRET, object)) {
    return { apiVersion, kind, metadata: { ...object.metadata, annotations: undefined } };
  }
  // A listed and a watched object come with their fields in different orders, and must not look different for that.
  const ordered = { apiVersion, kind, ...fields };
  if (isKind(NODE, ordered) && ordered.status) ordered.status = { ...ordered.status, images: undefined };
  return ordered;
}

/** What stands for an object that the bus cannot carry. A pod keeps enough to be tracked, stopped and told why. */
export function standIn(object: KubeObject, why: string): KubeObject {
  const { apiVersion, kind } = object;
  const metadata = { ...object.metadata, annotations: { [ANNOTATION.tooLarge]: why } };
  if (!isKind(POD, object)) return { apiVersion, kind, metadata };
  const { nodeName, restartPolicy, readinessGates, containers, initContainers } = object.spec;
  const named = ({ name }: { name: string }): { name: string } => ({ name });
  const outline = { containers: containers.map(named), initContainers: initContainers?.map(named) };
  const pod = { spec: { nodeName, restartPolicy, readinessGates, ...outline }, status: object.status };
  return { apiVersion, kind, metadata, ...pod };
}
