// Objects that exist only on the bus: what bridges derive, and what the built-in functions tell each other.
import type { Kind, KubeObject } from "../k8s/mod.ts";

const API_VERSION = "podferry.dev/v1";

export function isVirtual({ apiVersion }: Kind): boolean {
  return apiVersion === API_VERSION;
}

/** A kind of `podferry.dev/v1`, for objects that a function emits and that no cluster holds. */
export function virtualKind<T extends KubeObject>(kind: string): Kind<T> {
  return { apiVersion: API_VERSION, kind };
}
