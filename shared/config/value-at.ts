import type { Path } from "../k8s/mod.ts";

/** What is at `path` in a config that has not been validated, and so may have any shape. */
export function valueAt(tree: unknown, ...path: Path): unknown {
  let value = tree;
  for (const step of path) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, step)) return undefined;
    value = Reflect.get(value, step);
  }
  return value;
}

export function textAt(tree: unknown, ...path: Path): string | undefined {
  const value = valueAt(tree, ...path);
  return typeof value === "string" ? value : undefined;
}

export function listAt(tree: unknown, ...path: Path): unknown[] {
  const value = valueAt(tree, ...path);
  return Array.isArray(value) ? value : [];
}
