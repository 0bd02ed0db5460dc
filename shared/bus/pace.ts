import { TIMERS } from "../policy/mod.ts";

/** The timers that a process stretches, and by how many times at most. */
const MOST_TIMES = {
  campaignMs: 4,
  /** A key must be renewed well before it lapses. */
  leaderKeyRenewalMs: 3,
  heartbeatMs: 5,
  probeMs: 5,
  pullMs: 8,
  streamCheckMs: 16,
  historyCheckMs: 8,
  linkStatusMs: 8,
  linkRoundMs: 3,
} as const;

/**
 * Each link has heartbeats, probes and pulls that run on timers, so even an idle one costs CPU. A process with many
 * links runs those less often. That delays the news of a fault, and no pod.
 */
export class Pace {
  /** How many links the process serves. */
  links = 0;

  get isSlowed(): boolean {
    return this.links > TIMERS.linksAtFullPace;
  }

  /** How many times the links outnumber those that run at full pace. It is whole, so that loops stay in step. */
  get slowdown(): number {
    return Math.max(1, Math.ceil(this.links / TIMERS.linksAtFullPace));
  }

  /** A timer's period at this pace. */
  of(timer: keyof typeof MOST_TIMES): number {
    return TIMERS[timer] * Math.min(this.slowdown, MOST_TIMES[timer]);
  }
}
