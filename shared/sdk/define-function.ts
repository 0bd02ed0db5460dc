import type { Link } from "../policy/mod.ts";
import type { SyncFunction } from "./contract.ts";

/** Only adds types: a plain object is as good. With `perLink: true`, `context.link` is always there. */
export function defineFunction(definition: SyncFunction<Link> & { perLink: true }): SyncFunction;
export function defineFunction(definition: SyncFunction): SyncFunction;
export function defineFunction(definition: SyncFunction): SyncFunction {
  return definition;
}
