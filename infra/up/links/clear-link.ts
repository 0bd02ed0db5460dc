// What `onDelete: down` does: `podferry down --yes`, and the end of the link's streams.
import { pause } from "../../../shared/async/mod.ts";
import { type Bus, deleteLane } from "../../../shared/bus/mod.ts";
import { DOWN_FINALIZER, LINK, type LinkObject } from "../../../shared/config/links/mod.ts";
import type { ClusterConfig } from "../../../shared/config/mod.ts";
import { type Logger, messageOf } from "../../../shared/diagnostics/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import { TIMERS } from "../../../shared/policy/mod.ts";
import { clusterLane, linkLane, SIDES } from "../../../shared/protocol/mod.ts";
import { connectToServed, needsWrite, type PlanItem, planHost, planTenant, remove } from "../../commands/down/mod.ts";

export interface Clearing {
  object: LinkObject;
  host: KubeClient;
  /** As it was last known, even if its Secret has gone since. */
  tenant: ClusterConfig;
  bus: Bus;
  log: Logger;
  signal: AbortSignal;
}

/** It removes no data. It may run twice, and in several replicas at once. */
export async function clearLink(clearing: Clearing): Promise<void> {
  const { object, host, bus, log, signal } = clearing;
  const { name } = object.metadata;
  const options = { volumes: false, warn: (line: string) => log.debug(line) };
  // Every process has stopped the link's functions by then, so none makes again what is removed.
  await pause(TIMERS.stopPatienceMs + TIMERS.linkStatusMs, signal);
  signal.throwIfAborted();

  const tenant = await connectToServed(object, clearing.tenant).catch((error) => {
    log.warn(`only the host is cleared of the Link ${name}, so any mirrors stay: ${messageOf(error)}`);
    return undefined;
  });
  try {
    const inTenant = tenant ? await planTenant(tenant, host.name, options) : [];
    const plan: PlanItem[] = [...inTenant, ...(await planHost(host, name, options))];
    // Another replica may have finished meanwhile, and a new Link of this name may have made what is in the plan.
    if (!(await isStillHeld(clearing))) return;
    for (const item of plan.filter(needsWrite)) await remove(item);
  } finally {
    tenant?.close();
  }
  if (!(await isStillHeld(clearing))) return;
  const link = { name: `${name}:${host.name}` };
  for (const lane of [...SIDES.map((side) => linkLane(link, side)), clusterLane(name)]) await deleteLane(bus, lane);
}

async function isStillHeld({ object, host }: Clearing): Promise<boolean> {
  const { uid, finalizers } = (await host.get(LINK, object.metadata))?.metadata ?? {};
  return uid === object.metadata.uid && finalizers?.includes(DOWN_FINALIZER) === true;
}
