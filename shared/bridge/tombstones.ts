import { type Bus, listConsumers, type StateStream, type StoredMessage } from "../bus/mod.ts";
import { isDeletion, kindTokenOf } from "../protocol/mod.ts";

export type Tombstone = Pick<StoredMessage, "subject" | "sequence" | "size">;

/** A stream's tombstones, by whether every function that reads their kind has been given them. */
export async function findTombstones(
  bus: Bus,
  stream: StateStream,
  signal: AbortSignal,
): Promise<{ delivered: Tombstone[]; awaited: Tombstone[] }> {
  const found: Tombstone[] = [];
  await stream.readAll(async ({ subject, sequence, size, event }) => {
    if (event && isDeletion(event)) found.push({ subject, sequence, size });
  }, signal);
  const behind = (await listConsumers(bus, "state", stream.lane)).filter(({ num_pending }) => num_pending > 0);
  const isAwaited = ({ subject, sequence }: Tombstone): boolean =>
    behind.some(({ name, delivered }) => name.endsWith(`_${kindTokenOf(subject)}`) && delivered.stream_seq < sequence);
  return { delivered: found.filter((each) => !isAwaited(each)), awaited: found.filter(isAwaited) };
}
