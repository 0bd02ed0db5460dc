import type { Config } from "../../../shared/config/config.ts";
import type { Logger } from "../../../shared/diagnostics/mod.ts";
import type { NamedFunction } from "../../../shared/routing/mod.ts";
import { Dispatcher } from "./dispatcher.ts";
import type { Host } from "./server.ts";

export interface Hosting {
  config: Config;
  port: number;
  env: NodeJS.ProcessEnv;
  log: Logger;
}

export function hostFunction(fn: NamedFunction, { config, port, env, log }: Hosting): Host {
  const token = config.functions.find(({ name }) => name === fn.name)?.token ?? env.PODFERRY_TOKEN?.trim();
  const dispatcher = new Dispatcher(fn, config, log);
  log.info(`serving ${fn.name} on port ${port}`);
  if (!token) log.warn(`${fn.name} refuses every event until it has a token, in the config or in $PODFERRY_TOKEN`);
  return { token, dispatch: (...call) => dispatcher.dispatch(...call), close: () => dispatcher.close() };
}
