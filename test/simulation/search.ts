import { GUARDS, type Guard } from "./guards.ts";
import type { Violation } from "./referee.ts";
import { type Action, type Schedule, scheduleOf } from "./schedule.ts";
import { simulate } from "./simulation.ts";

export interface Failure {
  seed: number;
  schedule: Schedule;
  violation: Violation;
  without?: Guard;
}

/** Taking an action out shifts every later latency, so a shorter schedule gets several tries at the same race. */
const TRIES = 12;

/** The first of `count` seeds whose schedule breaks an invariant. */
export async function search(first: number, count: number, without?: Guard): Promise<Failure | undefined> {
  for (let seed = first; seed < first + count; seed++) {
    const schedule = scheduleOf(seed, without && GUARDS[without]);
    const violation = await simulate(schedule, { without });
    if (violation) return { seed, schedule, violation, without };
  }
  return undefined;
}

/** Drops each action without which the same invariant still breaks. */
async function shrink(failure: Failure): Promise<Failure> {
  let smallest = failure;
  for (const action of failure.schedule.actions.toReversed()) {
    smallest = (await stillFailing(smallest, action)) ?? smallest;
  }
  return smallest;
}

async function stillFailing(failure: Failure, dropped: Action): Promise<Failure | undefined> {
  const actions = failure.schedule.actions.filter((action) => action !== dropped);
  for (let attempt = 0; attempt < TRIES; attempt++) {
    const schedule = { ...failure.schedule, actions, seed: failure.schedule.seed + attempt };
    const violation = await simulate(schedule, { without: failure.without });
    if (violation?.invariant === failure.violation.invariant) return { ...failure, schedule, violation };
  }
  return undefined;
}

/** The seed, how to repeat it, and what happens in its shrunk schedule. */
export async function explain(failure: Failure): Promise<string> {
  const { seed, schedule, violation, without } = await shrink(failure);
  const lines = [
    `Seed ${seed} breaks "${violation.invariant}": ${violation.detail}`,
    `Repeat it with: npm run simulate -- --seed ${seed} --count 1${without ? ` --without "${without}"` : ""}`,
    `Shrunk from ${failure.schedule.actions.length} actions to ${schedule.actions.length}:`,
  ];
  await simulate(schedule, { without, trace: (line, atMs) => lines.push(`${atMs.toFixed().padStart(7)} ms ${line}`) });
  return lines.join("\n");
}
