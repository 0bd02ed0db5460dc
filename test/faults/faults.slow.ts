import { expect } from "vitest";
import { test } from "../support/mod.ts";
import { NO_FAULT, SLOW_FAULTS } from "./faults.ts";
import { openFullRig } from "./open-full-rig.ts";
import { CLEAN_STATE, playRound } from "./round.ts";

for (const [name, fault] of Object.entries(SLOW_FAULTS)) {
  test(`a round ends as a clean one does when ${name}`, async ({ scene, ownCluster }) => {
    const rig = await openFullRig(scene, ownCluster);
    const clean = await playRound(rig, NO_FAULT, CLEAN_STATE);
    expect(clean).toEqual(CLEAN_STATE);
    expect(await playRound(rig, fault, clean)).toEqual(clean);
  });
}
