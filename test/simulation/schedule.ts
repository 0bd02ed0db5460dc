import { Random } from "./random.ts";

/** What people and clusters do. A name that occurs twice is twice as likely. */
const WORK = [
  "create pod",
  "create pod",
  "delete pod",
  "force-delete pod",
  "replace pod",
  "replace pod",
  "relabel pod",
  "restart container",
  "restart container",
  "finish host pod",
  "evict host pod",
  "force-delete host pod",
  "relabel node",
  "change config",
] as const;

const FAULTS = [
  "crash before a write",
  "crash after a write",
  "crash replica",
  "freeze replica",
  "erase state",
  "expire tombstones",
  "stall watches",
  "lose watches",
  "replace bridge",
] as const;

export interface Action {
  atMs: number;
  does: (typeof WORK)[number] | (typeof FAULTS)[number];
  /** Which of two: pods, replicas or clusters. */
  which: number;
  /** For a fault that lasts. */
  forMs: number;
}

export interface Schedule {
  /** Decides every latency, duplicate and failed request. */
  seed: number;
  turbulence: number;
  actions: Action[];
}

/** With `only`, it has just those actions, in turn and in the worst weather. */
export function scheduleOf(seed: number, only?: Action["does"][]): Schedule {
  const random = new Random(~seed);
  // Races need a few kinds of action again and again, so each schedule draws from its own few.
  const some = <T>(all: readonly T[], count: number): T[] => Array.from({ length: count }, () => random.pick(all));
  const choices = [...some(WORK, 5), ...some(FAULTS, 3)];
  const pace = only ? random.pick([7, 10, 13]) : 14;
  const actions: Action[] = [{ atMs: 0, does: "create pod", which: 0, forMs: 0 }];
  for (let [atMs, left] = [0, 4 + random.below(10)]; left > 0; left--) {
    atMs += Math.round(2 ** (pace * random.next()));
    const [which, forMs] = [Number(random.chance(0.3)), Math.round(2 ** (8 + 8 * random.next()))];
    actions.push({ atMs, does: only?.[(actions.length - 1) % only.length] ?? random.pick(choices), which, forMs });
  }
  return { seed, turbulence: only ? 0.2 : random.pick([0.01, 0.05, 0.2]), actions };
}
