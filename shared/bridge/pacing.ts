import { pause } from "../async/mod.ts";
import { type Bus, listConsumers } from "../bus/mod.ts";
import { TIMERS } from "../policy/mod.ts";
import type { Lane } from "../protocol/mod.ts";

const TOLERATED_LAG = 256;

/** A consumer delivers in order, so a relist that ran far ahead of it would keep each new event waiting. */
export async function letConsumersCatchUp(bus: Bus, lane: Lane, signal: AbortSignal): Promise<void> {
  const deadline = performance.now() + TIMERS.relistPatienceMs;
  while (performance.now() < deadline && !signal.aborted) {
    const consumers = await listConsumers(bus, "state", lane).catch(() => []);
    if (consumers.length > 0 && consumers.every(({ num_pending }) => num_pending < TOLERATED_LAG)) return;
    await pause(50, signal);
  }
}
