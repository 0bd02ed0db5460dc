import { linkedAbort, Notifier, pause } from "../async/mod.ts";
import { Bus } from "../bus/mod.ts";
import type { NatsConfig } from "../config/mod.ts";
import type { Logger } from "../diagnostics/mod.ts";
import type { KubeClient } from "../kube/mod.ts";
import { keepLeases } from "../link/keep-leases.ts";
import { type LinkConfig, TIMERS } from "../policy/mod.ts";

/** Connects patiently. A lost bus is no lost host, so meanwhile it keeps up the live leases of the tenants in `clients`. */
export async function awaitBus(
  nats: NatsConfig,
  { links, clients }: { links: LinkConfig[]; clients: Map<string, KubeClient> },
  log: Logger,
  signal: AbortSignal,
): Promise<Bus | undefined> {
  const waiting = linkedAbort(signal);
  const keep = async (config: LinkConfig): Promise<void> => {
    const tenant = clients.get(config.tenant);
    await pause(TIMERS.busGraceMs, waiting.signal);
    if (tenant)
      await keepLeases(tenant, { config, state: { is: "unknown" }, changes: new Notifier() }, log, waiting.signal);
  };
  for (const link of links) void keep(link);
  return Bus.connectPatiently(nats, log, signal).finally(() => waiting.abort());
}
