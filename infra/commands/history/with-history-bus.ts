import type { Bus } from "../../../shared/bus/mod.ts";
import { embedNats, natsOf } from "../../up/embedded-nats.ts";
import { createLogger } from "../../up/logger.ts";
import type { Scope } from "../inspect/mod.ts";

/**
 * Runs the work on a bus, and starts the embedded server if it is not running. Its history stays on disk after `up` has
 * ended, and is most wanted when `up` has crashed.
 */
export async function withHistoryBus<T>(scope: Scope, work: (bus: Bus) => Promise<T>): Promise<T> {
  const { config } = scope;
  const serverLife = new AbortController();
  let bus = await scope.connect();
  const isStopped = typeof bus === "string" && config.nats.urls.length === 0 && natsOf(config) !== undefined;
  const embedded = isStopped ? await embedNats(config, createLogger("warn"), serverLife.signal) : undefined;
  try {
    if (embedded) bus = await scope.connect();
    if (typeof bus === "string") throw new Error(`cannot read the history: ${bus}`);
    return await work(bus);
  } finally {
    if (typeof bus !== "string") await bus.close();
    serverLife.abort();
    await embedded?.ended;
  }
}
