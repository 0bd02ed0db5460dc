import type { Config } from "../../shared/config/config.ts";
import type { Logger } from "../../shared/model/logger.ts";
import type { NamedFunction } from "../../shared/runtime/deployment.ts";
import { Dispatcher } from "./dispatcher.ts";
import { serveEvents } from "./server.ts";

export interface Hosting {
  config: Config;
  port: number;
  env: NodeJS.ProcessEnv;
  log: Logger;
  signal: AbortSignal;
}

/** Hosts one function over HTTP until the signal aborts, and then until the calls under way have ended. */
export async function serveFunction(fn: NamedFunction, { config, port, env, log, signal }: Hosting): Promise<void> {
  const token = config.functions.find(({ name }) => name === fn.name)?.token ?? env.PODFERRY_TOKEN?.trim();
  const dispatcher = new Dispatcher(fn, config, log);
  try {
    const server = await serveEvents({ port, token, signal, dispatch: (...call) => dispatcher.dispatch(...call) });
    log.info(`serving ${fn.name} on port ${server.port}`);
    if (!token) log.warn(`${fn.name} refuses every event until it has a token, in the config or in $PODFERRY_TOKEN`);
    await server.drained;
  } finally {
    await dispatcher.close();
  }
}
