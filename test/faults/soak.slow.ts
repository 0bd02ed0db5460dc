import { expect, inject } from "vitest";
import { runToEnd } from "../../infra/programs/mod.ts";
import { test } from "../support/mod.ts";
import { NO_FAULT, QUICK_FAULTS, SLOW_FAULTS } from "./faults.ts";
import { openFullRig } from "./open-full-rig.ts";
import { CLEAN_STATE, playRound } from "./round.ts";

const FAULTS = Object.entries({ "no fault": NO_FAULT, ...QUICK_FAULTS, ...SLOW_FAULTS });
/** A process grows while it warms up, so a shorter soak says nothing of its memory. */
const MEANINGFUL_MINUTES = 10;
const TOLERATED_GROWTH = 1.1;

test("rounds under one fault after another end as clean ones do, in flat memory", async ({ scene, ownCluster }) => {
  const minutes = inject("soakMinutes");
  const rig = await openFullRig(scene, ownCluster);
  // Only the last replica is ever killed.
  const pid = String(rig.replicas[0]?.pid);
  const began = performance.now();
  const elapsed = (): number => (performance.now() - began) / 60_000;
  const samples: { minute: number; mebibytes: number }[] = [];

  console.log("minute  seconds  RSS (MiB)  fault");
  while (elapsed() < minutes) {
    const [name, fault] = FAULTS[samples.length % FAULTS.length] as (typeof FAULTS)[number];
    const started = elapsed();
    expect(await playRound(rig, fault, CLEAN_STATE), name).toEqual(CLEAN_STATE);
    const minute = elapsed();
    const mebibytes = Number(await runToEnd("ps", ["-o", "rss=", "-p", pid])) / 1024;
    samples.push({ minute, mebibytes });
    const cell = (value: number, width: number): string => value.toFixed(1).padStart(width);
    console.log(`${cell(minute, 6)}  ${cell((minute - started) * 60, 7)}  ${cell(mebibytes, 9)}  ${name}`);
  }

  if (minutes < MEANINGFUL_MINUTES) return;
  const [first, middle, last] = [0, 1, 2].map((third) => {
    const within = samples.filter(({ minute }) => Math.min(2, Math.floor((3 * minute) / minutes)) === third);
    return Math.round(within.reduce((sum, { mebibytes }) => sum + mebibytes, 0) / within.length);
  }) as [number, number, number];
  console.log(`${samples.length} rounds. Mean RSS in each third of the time: ${first}, ${middle} and ${last} MiB.`);
  expect(last).toBeLessThanOrEqual(middle * TOLERATED_GROWTH);
});
