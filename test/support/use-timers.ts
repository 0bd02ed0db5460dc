import { afterAll, beforeAll, inject } from "vitest";
import { type ShorterTimers, shortenTimers } from "../../shared/policy/mod.ts";

declare module "vitest" {
  export interface ProvidedContext {
    keepsDefaultTimers?: boolean;
  }
}

/** For a test that waits for a failover or a loss. Each still outlasts the pauses of a machine that is short of CPU. */
export const QUICK_RECOVERY = {
  leaderKeyLifeMs: 2500,
  clusterSilenceMs: 5000,
  heartbeatMs: 1000,
  streamCheckMs: 1000,
  ackWaitMs: 3000,
  pullMs: 2000,
} satisfies ShorterTimers;

/**
 * Shortens timers for a file's tests, in this process and in each podferry that they start. Name only those that the
 * tests wait for, since a short timer can hide an event that is lost. `npm run test:faults` keeps the defaults.
 */
export function useTimers(shorter: ShorterTimers): void {
  if (inject("keepsDefaultTimers")) return;
  beforeAll(() => {
    shortenTimers(shorter);
    process.env.PODFERRY_TEST_TIMERS = JSON.stringify(shorter);
  });
  afterAll(() => {
    shortenTimers({});
    delete process.env.PODFERRY_TEST_TIMERS;
  });
}
