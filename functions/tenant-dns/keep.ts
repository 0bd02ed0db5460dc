import type { KubeObject, LinkContext } from "podferry";
import { sameJson } from "podferry/k8s";
import { ANNOTATION, digest } from "podferry/policy";

/** Creates the object, or patches it unless it has all that is wanted. What the host has added to it stays. */
export async function keep<T extends KubeObject>(wanted: T, context: LinkContext): Promise<void> {
  const { object: current } = await context.host.get<T>(wanted, wanted.metadata);
  await (current ? update(current, wanted, context) : context.target.create(recorded(wanted)));
}

export async function update<T extends KubeObject>(current: T, wanted: T, { target }: LinkContext): Promise<void> {
  const { apiVersion, kind, metadata, ...fields } = recorded(wanted);
  const patch = { ...fields, metadata: { labels: metadata.labels, annotations: metadata.annotations } };
  if (!contains(current, patch)) await target.patch(current, patch);
}

/** The object with a digest of itself in an annotation, so that dropping a field from it also counts as a change. */
export function recorded<T extends KubeObject>(wanted: T): T {
  const annotations = { [ANNOTATION.written]: digest(JSON.stringify(wanted), 12) };
  return { ...wanted, metadata: { ...wanted.metadata, annotations } };
}

function contains(current: unknown, wanted: unknown): boolean {
  if (wanted === undefined || sameJson(current, wanted)) return true;
  if (typeof wanted !== "object" || wanted === null) return false;
  if (Array.isArray(wanted) && wanted.length !== Object(current).length) return false;
  return Object.entries(wanted).every(([field, value]) => contains(Object(current)[field], value));
}
