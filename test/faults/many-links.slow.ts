// A process with many links runs its idle work less often, and makes a consumer only with its first event. Here two
// links count as many.
import { expect, vi } from "vitest";
import { test } from "../support/mod.ts";
import { consumerNames } from "../support/nats.ts";
import { NO_FAULT, QUICK_FAULTS, SLOW_FAULTS } from "./faults.ts";
import { Rig } from "./rig.ts";
import { CLEAN_STATE, playRound } from "./round.ts";

const FAULTS = { ...QUICK_FAULTS, ...SLOW_FAULTS };

/** Of pod-forward, in the tenants' lanes. At full pace, the idle link would have one too. */
async function podConsumerCount({ nats, scene: { tenant, spare, host } }: Rig): Promise<number> {
  const streams = [tenant, spare].map(({ name }) => `podferry_state_${name}_${host.name}_tenant`);
  return (await consumerNames(nats, streams)).filter((name) => name === "pod-forward_pod").length;
}

test("among many links, a round ends as a clean one does through each crash", async ({ scene, onTestFinished }) => {
  vi.stubEnv("PODFERRY_TEST_TIMERS", JSON.stringify({ linksAtFullPace: 1 }));
  onTestFinished(() => vi.unstubAllEnvs());
  const rig = await Rig.open(await scene(), { replicas: 2, withIdleLink: true });
  const clean = await playRound(rig, NO_FAULT, CLEAN_STATE);
  expect(clean).toEqual(CLEAN_STATE);
  expect(await podConsumerCount(rig)).toBe(1);
  for (const name of ["NATS is killed", "the leader is frozen", "podferry is killed"]) {
    expect(await playRound(rig, FAULTS[name], clean), name).toEqual(clean);
  }
});
