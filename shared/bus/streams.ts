import { headers } from "nats";
import type { Config } from "../config/mod.ts";
import { type Lane, streamName, subjectPrefix } from "../protocol/mod.ts";
import { type Bus, jetStreamAnswer, type Payload } from "./bus.ts";
import { CODE, hasCode, unless } from "./errors.ts";

type StreamConfig = { name: string; subjects: string[] } & Record<string, unknown>;

export interface StreamInfo {
  config: StreamConfig & { max_bytes: number };
  state: { bytes: number };
}

export const NANOS_PER_MS = 1_000_000;

export function replicasOf(bus: Bus): number {
  return bus.config.replicas ?? (bus.server.clustered ? 3 : 1);
}

export function findStream(bus: Bus, name: string): Promise<StreamInfo | undefined> {
  return bus.api<StreamInfo>(`STREAM.INFO.${name}`).catch(unless(CODE.streamNotFound));
}

export async function ensureStream(bus: Bus, settings: StreamConfig): Promise<void> {
  await writeStream(bus, settings, await findStream(bus, settings.name));
}

/**
 * Makes the stream, or brings the settings given here up to date. NATS places replicas only on servers that are up,
 * so while too few are, a new stream has one, and gets the others from a later call.
 */
export async function writeStream(bus: Bus, settings: StreamConfig, found: StreamInfo | undefined): Promise<void> {
  const write = async (replicas: unknown): Promise<void> => {
    const wanted: StreamConfig = { ...settings, num_replicas: replicas };
    if (!found) return void (await bus.api(`STREAM.CREATE.${wanted.name}`, wanted));
    const outdated = Object.keys(wanted).some((key) => String(wanted[key]) !== String(found.config[key]));
    if (outdated) await bus.api(`STREAM.UPDATE.${wanted.name}`, { ...found.config, ...wanted });
  };
  try {
    await write(replicasOf(bus));
  } catch (error) {
    if (!hasCode(error, CODE.noPeers)) throw error;
    await write(found?.config.num_replicas ?? 1);
    if (!found) bus.log.warn(`${settings.name} has no replicas until ${replicasOf(bus)} NATS servers have room for it`);
  }
}

export function ensureHistoryStream(bus: Bus, lane: Lane, { maxAgeMs, maxBytes }: Config["history"]): Promise<void> {
  return ensureStream(bus, {
    name: streamName("history", lane),
    subjects: [`${subjectPrefix("history", lane)}>`],
    storage: "file",
    max_age: maxAgeMs * NANOS_PER_MS,
    max_bytes: maxBytes,
    duplicate_window: Math.min(maxAgeMs, 1000) * NANOS_PER_MS,
  });
}

/** Stores a message if its subject is still at sequence `fence` (0: empty). Returns the new sequence, if it was. */
export async function publishFenced(
  bus: Bus,
  subject: string,
  body: Payload,
  fence: number,
): Promise<number | undefined> {
  const expectation = headers();
  expectation.append("Nats-Expected-Last-Subject-Sequence", String(fence));
  const reply = await bus.request(subject, body, { headers: expectation });
  try {
    return jetStreamAnswer<{ seq: number }>(reply).seq;
  } catch (error) {
    return hasCode(error, CODE.subjectInFlight) ? undefined : unless(CODE.wrongLastSequence)(error);
  }
}

/** By sequence, because after a purge of a subject, lagging consumers skip their whole backlog. */
export async function deleteMessage(bus: Bus, stream: string, sequence: number): Promise<void> {
  // JetStream's refusal means that the message is gone already.
  await bus.request(`$JS.API.STREAM.MSG.DELETE.${stream}`, JSON.stringify({ seq: sequence, no_erase: true }));
}
