import type { Bus } from "../../shared/bus/mod.ts";
import type { Vantage } from "../inspect/mod.ts";
import { embedNats, natsOf } from "../process/embedded-nats.ts";
import { createLogger } from "../process/logger.ts";

/** An embedded server's history outlasts its `up`, and is most wanted when that has died, so this starts the server. */
export async function withHistoryBus<T>(vantage: Vantage, work: (bus: Bus) => Promise<T>): Promise<T> {
  const { config } = vantage;
  const serverLife = new AbortController();
  let bus = await vantage.connect();
  const isAsleep = typeof bus === "string" && config.nats.urls.length === 0 && natsOf(config) !== undefined;
  const embedded = isAsleep ? await embedNats(config, createLogger("warn"), serverLife.signal) : undefined;
  try {
    if (embedded) bus = await vantage.connect();
    if (typeof bus === "string") throw new Error(`cannot read the history: ${bus}`);
    return await work(bus);
  } finally {
    if (typeof bus !== "string") await bus.close();
    serverLife.abort();
    await embedded?.ended;
  }
}
