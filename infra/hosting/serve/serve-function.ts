import { pause } from "../../../shared/async/signals.ts";
import { type HostedFunction, serveEvents } from "./server.ts";

/** Loading blocks the process. Unless a request needs the function sooner, a waiting liveness probe goes first. */
const LOAD_AFTER_MS = 50;

/** Listens, loads the function, and serves it until the signal aborts and the calls under way have ended. */
export async function serveFunction(
  port: number,
  load: (port: number) => Promise<HostedFunction>,
  signal: AbortSignal,
): Promise<void> {
  let loading: Promise<HostedFunction> | undefined;
  const ready = (): Promise<HostedFunction> => {
    loading ??= load(server.port);
    return loading;
  };
  const server = await serveEvents({ port, ready, signal });
  await pause(LOAD_AFTER_MS, signal);
  const host = await ready();
  await server.drained;
  await host.close();
}
