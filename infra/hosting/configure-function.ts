import type { FunctionConfig } from "../../shared/config/mod.ts";
import { FUNCTION_DEFAULTS, type NamedFunction } from "../../shared/routing/mod.ts";
import type { SyncFunction } from "../../shared/sdk/mod.ts";

/** A definition under the settings of its entry in the config, which have the last word. */
export function configureFunction(definition: SyncFunction, version: string, entry: FunctionConfig): NamedFunction {
  const { writes, uses, perLink } = definition;
  const { name, on = definition.on, delivery = definition.delivery } = entry;
  const { timeoutMs = FUNCTION_DEFAULTS.timeoutMs, concurrency = FUNCTION_DEFAULTS.concurrency } = entry;
  const [keys, handle] = [definition.keys?.bind(definition), definition.handle.bind(definition)];
  return { name, version, timeoutMs, concurrency, definition: { on, writes, uses, perLink, delivery, keys, handle } };
}
