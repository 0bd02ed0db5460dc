// The program of a built function. It imports no other function, and no compiler.
import process from "node:process";
import { loadConfig } from "../../shared/config/load-config.ts";
import { messageOf, UsageError } from "../../shared/model/errors.ts";
import type { SyncFunction } from "../../shared/sdk/contract.ts";
import { contain } from "../modules/contain.ts";
import { outliveStrays } from "../modules/outlive-strays.ts";
import { configureFunction } from "../process/configure-function.ts";
import { createLogger } from "../process/logger.ts";
import { printable } from "../process/printable.ts";
import { portFrom, withMountedSecrets } from "./environment.ts";
import { serveFunction } from "./serve-function.ts";

export interface Bundled {
  name: string;
  version: string;
  isBuiltIn: boolean;
}

/** Serves the function until SIGTERM or SIGINT, and ends the process. */
export async function runBundle(definition: SyncFunction, bundled: Bundled): Promise<never> {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => stop.abort());
  try {
    await serve(definition, bundled, stop.signal);
    return process.exit(0);
  } catch (error) {
    console.error(`${bundled.name}: ${messageOf(error).split("\n").map(printable).join("\n")}`);
    return process.exit(error instanceof UsageError ? 2 : 1);
  }
}

async function serve(definition: SyncFunction, { name, version, isBuiltIn }: Bundled, signal: AbortSignal) {
  const [env, log] = [withMountedSecrets(), createLogger()];
  if (!env.PODFERRY_CONFIG) throw new UsageError("set $PODFERRY_CONFIG to the path of a podferry.yaml");
  const config = loadConfig(env.PODFERRY_CONFIG, env);
  const fn = configureFunction(definition, version, config.functions.find((entry) => entry.name === name) ?? { name });
  if (!isBuiltIn) {
    fn.definition = contain(fn.definition);
    outliveStrays(log);
  }
  await serveFunction(fn, { config, port: portFrom(undefined, env), env, log, signal });
}
