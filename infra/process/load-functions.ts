import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Config } from "../../shared/config/mod.ts";
import { digest, UsageError } from "../../shared/model/mod.ts";
import { FUNCTION_DEFAULTS, type NamedFunction } from "../../shared/runtime/mod.ts";
import { BUILT_INS } from "./built-ins.ts";

/** The functions that a config runs. */
export async function loadFunctions(config: Config): Promise<NamedFunction[]> {
  if (config.functions.length > 0)
    throw new UsageError("this podferry runs only its built-in functions: remove `functions`");
  const version = digest(readFileSync(fileURLToPath(import.meta.url), "latin1"), 16);
  return Object.entries(BUILT_INS).map(([name, definition]) => ({ name, definition, version, ...FUNCTION_DEFAULTS }));
}
