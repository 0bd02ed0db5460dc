import type { Link } from "../policy/mod.ts";
import type { SyncFunction } from "./contract.ts";

/**
 * Declares a function. It only adds types: a plain object is as good. With `perLink: true`, `context.link` is always
 * there.
 *
 * @example
 * export default defineFunction({
 *   on: [{ side: "tenant", ...POD }],
 *   handle(_event, { key, log }) {
 *     log.info(`the pod ${key} has changed`);
 *   },
 * });
 */
export function defineFunction(definition: SyncFunction<Link> & { perLink: true }): SyncFunction;
export function defineFunction(definition: SyncFunction): SyncFunction;
export function defineFunction(definition: SyncFunction): SyncFunction {
  return definition;
}
