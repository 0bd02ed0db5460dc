import { inStep, linkedAbort, pause } from "../async/mod.ts";
import { messageOf } from "../diagnostics/mod.ts";
import { TIMERS } from "../policy/mod.ts";
import { leaderStream } from "../protocol/mod.ts";
import type { Bus } from "./bus.ts";
import { BusUnavailable } from "./errors.ts";
import { LeaderKey } from "./leader-key.ts";
import { nanos, StorageType } from "./nats.ts";
import { ensureStream, replicasOf } from "./streams.ts";

/** One unbroken period in which this process leads. */
export interface Leadership {
  signal: AbortSignal;
  /**
   * By this process's own monotonic clock, so it is false at once for a process that wakes from a freeze. It is
   * true again, within the same leadership, if nobody else has led meanwhile.
   */
  isLive(): boolean;
}

export function assertLive(leadership: Leadership): void {
  if (!leadership.isLive()) throw new Error("this process does not know that it still leads");
}

export interface LeaderCallbacks {
  /** Runs in each leadership won. The leadership ends when this does. */
  lead(leadership: Leadership): Promise<void>;
  /** While this is false, the process gives its leadership up and stands for no other. */
  isFit(): boolean;
}

/** Stands for election until the signal aborts. */
export async function campaign(
  bus: Bus,
  cluster: string,
  callbacks: LeaderCallbacks,
  signal: AbortSignal,
): Promise<void> {
  const { stream, subject } = leaderStream(cluster);
  const key = { name: stream, subjects: [subject], storage: StorageType.Memory, max_msgs_per_subject: 1 };
  const ensureKey = (): Promise<void> => ensureStream(bus, { ...key, max_age: nanos(TIMERS.leaderKeyLifeMs) });
  // A key that was made while a NATS server was down gets its replicas this way.
  const upkeep = setInterval(() => replicasOf(bus) > 1 && ensureKey().catch(() => {}), TIMERS.leaderKeyUpkeepMs);
  let reported = "";
  let ensured = false;
  while (!signal.aborted) {
    try {
      if (!ensured) await ensureKey();
      ensured = true;
      if (callbacks.isFit()) await leadOnce(bus, cluster, callbacks, signal);
      reported = "";
    } catch (error) {
      const unexpected = !(ensured && error instanceof BusUnavailable) && bus.connected;
      const problem = `cannot elect a bridge for ${cluster}: ${messageOf(error)}; NATS needs JetStream, with room to spare`;
      if (unexpected && problem !== reported) bus.log.warn(problem);
      reported = problem;
      ensured = false;
    }
    await pause(inStep(bus.pace.of("campaignMs")), signal);
  }
  clearInterval(upkeep);
}

async function leadOnce(bus: Bus, cluster: string, { lead, isFit }: LeaderCallbacks, stop: AbortSignal): Promise<void> {
  const key = new LeaderKey(bus, cluster);
  if (!(await key.take())) return;

  const leadership = linkedAbort(stop);
  const keepRenewing = async (): Promise<void> => {
    while (!leadership.signal.aborted) {
      await pause(inStep(bus.pace.of("leaderKeyRenewalMs")), leadership.signal);
      if (leadership.signal.aborted || !isFit() || !(await key.renew())) leadership.abort();
    }
  };
  const renewing = keepRenewing();
  try {
    await lead({ signal: leadership.signal, isLive: () => key.isTrusted && !leadership.signal.aborted });
  } finally {
    leadership.abort();
    await renewing;
    if (stop.aborted) await key.release();
  }
}
