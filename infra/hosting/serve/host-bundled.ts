import { loadConfig } from "../../../shared/config/load-config.ts";
import type { NamedFunction } from "../../../shared/routing/mod.ts";
import type { SyncFunction } from "../../../shared/sdk/contract.ts";
import { createLogger } from "../../up/logger.ts";
import { reportUncaught } from "../../up/report-uncaught.ts";
import { configureParts } from "../configure-function.ts";
import { contain } from "../modules/contain.ts";
import { blameModule } from "../modules/origin.ts";
import { hostFunction } from "./host-function.ts";
import type { HostedFunction } from "./server.ts";
import { withMountedSecrets } from "./variables.ts";

export interface Bundled {
  name: string;
  version: string;
  isBuiltIn: boolean;
  /** The name of the function that the bundle imports, of which this one may be a part. */
  mainName: string;
}

/** A bundle's function, under its entry in the config file. */
export function hostBundled(definition: SyncFunction, bundled: Bundled, file: string, port: number): HostedFunction {
  const { name, version, isBuiltIn, mainName } = bundled;
  const env = withMountedSecrets();
  const log = createLogger();
  const config = loadConfig(file, env);
  const entry = config.functions.find((each) => each.name === mainName) ?? { name: mainName };
  const functions = configureParts(definition, version, entry, config);
  const fn = functions.find((each) => each.name === name) as NamedFunction;
  if (!isBuiltIn) fn.definition = contain(fn.definition);
  // Deno loses the scope of an uncaught error, so there each one may be the module's.
  reportUncaught(log, !isBuiltIn && "Deno" in globalThis ? () => ({}) : blameModule);
  return hostFunction(fn, { config, port, env, log });
}
