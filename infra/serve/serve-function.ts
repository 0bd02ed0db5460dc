import { pause } from "../../shared/async/signals.ts";
import type { Config } from "../../shared/config/config.ts";
import type { Logger } from "../../shared/model/logger.ts";
import type { NamedFunction } from "../../shared/runtime/deployment.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { serveEvents } from "./server.ts";

export interface Hosting {
  config: Config;
  port: number;
  env: NodeJS.ProcessEnv;
  log: Logger;
  signal: AbortSignal;
}

/** Loading the clients blocks the process. Unless a request needs them sooner, a waiting probe goes first. */
const CLIENTS_AFTER_MS = 50;

/** Hosts one function over HTTP until the signal aborts, and then until the calls under way have ended. */
export async function serveFunction(fn: NamedFunction, { config, port, env, log, signal }: Hosting): Promise<void> {
  const token = config.functions.find(({ name }) => name === fn.name)?.token ?? env.PODFERRY_TOKEN?.trim();
  let loading: Promise<Dispatcher> | undefined;
  const ready = (): Promise<Dispatcher> => {
    loading ??= import("./dispatcher.ts").then(({ Dispatcher }) => new Dispatcher(fn, config, log));
    return loading;
  };
  const dispatch: Dispatcher["dispatch"] = async (...call) => (await ready()).dispatch(...call);
  const server = await serveEvents({ port, token, signal, ready, dispatch });
  log.info(`serving ${fn.name} on port ${server.port}`);
  if (!token) log.warn(`${fn.name} refuses every event until it has a token, in the config or in $PODFERRY_TOKEN`);

  await pause(CLIENTS_AFTER_MS, signal);
  const dispatcher = await ready();
  await server.drained;
  await dispatcher.close();
}
