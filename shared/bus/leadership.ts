import { randomUUID } from "node:crypto";
import { inStep, linkedAbort, pause } from "../async/mod.ts";
import { messageOf } from "../model/mod.ts";
import type { Bus } from "./bus.ts";
import { BusUnavailable } from "./errors.ts";
import { deleteMessage, ensureStream, NANOS_PER_MS, publishFenced, replicasOf } from "./streams.ts";
import { leaderStream } from "./subjects.ts";

const KEY_LIFE_MS = 5000;
/** A leader trusts its key for less than it lives, counted from before it was sent. */
const TRUST_MS = 4500;
const RENEW_MS = 1000;
const CAMPAIGN_MS = 500;
const UPKEEP_MS = 10_000;

/** One spell as the leader. */
export interface Term {
  signal: AbortSignal;
  /** By this process's own monotonic clock, so it is false at once for a process that wakes from a freeze. */
  isLive(): boolean;
}

export interface Bid {
  /** Runs in each term won. The term ends when this does. */
  lead(term: Term): Promise<void>;
  /** While this is false, the process gives its term up and stands for no other. */
  isFit(): boolean;
}

/** Stands for election until the signal aborts. */
export async function campaign(bus: Bus, cluster: string, bid: Bid, signal: AbortSignal): Promise<void> {
  const { stream, subject } = leaderStream(cluster);
  const key = { name: stream, subjects: [subject], storage: "memory", max_msgs_per_subject: 1 };
  const ensureKey = (): Promise<void> => ensureStream(bus, { ...key, max_age: KEY_LIFE_MS * NANOS_PER_MS });
  // A key that was made while a NATS server was down gets its replicas this way.
  const upkeep = setInterval(() => replicasOf(bus) > 1 && ensureKey().catch(() => {}), UPKEEP_MS);
  let [reported, ensured] = ["", false];
  for (; !signal.aborted; await pause(inStep(CAMPAIGN_MS), signal)) {
    try {
      if (!ensured) await ensureKey();
      ensured = true;
      if (bid.isFit()) await serveTerm(bus, cluster, bid, signal);
      reported = "";
    } catch (error) {
      const unexpected = !(ensured && error instanceof BusUnavailable) && bus.connected;
      const problem = `cannot elect a bridge for ${cluster}: ${messageOf(error)}; NATS needs JetStream, with room to spare`;
      if (unexpected && problem !== reported) bus.log.warn(problem);
      [reported, ensured] = [problem, false];
    }
  }
  clearInterval(upkeep);
}

async function serveTerm(bus: Bus, cluster: string, { lead, isFit }: Bid, stop: AbortSignal): Promise<void> {
  const { stream, subject } = leaderStream(cluster);
  const holder = randomUUID();
  let [sequence, trustedUntil] = [0, 0];
  const renew = async (): Promise<boolean> => {
    const sent = performance.now();
    const stored = await publishFenced(bus, subject, holder, sequence);
    if (stored !== undefined) [sequence, trustedUntil] = [stored, sent + TRUST_MS];
    return stored !== undefined;
  };
  if (!(await renew())) return;

  const term = linkedAbort(stop);
  const isLive = (): boolean => performance.now() < trustedUntil && !term.signal.aborted;
  const keepRenewing = async (): Promise<void> => {
    do await pause(inStep(RENEW_MS), term.signal);
    while (isLive() && isFit() && (await renew().catch(() => true)));
    term.abort();
  };
  const renewing = keepRenewing();
  try {
    await lead({ signal: term.signal, isLive });
  } finally {
    term.abort();
    await renewing;
    // A successor need not wait for the key to expire. After the key's life, its sequence may be another's.
    if (performance.now() < trustedUntil && stop.aborted) await deleteMessage(bus, stream, sequence).catch(() => {});
  }
}
