import type { Kind } from "../k8s/mod.ts";
import { kindToken, type Lane, type StreamType, streamName, subjectPrefix, subjectsOf } from "../protocol/mod.ts";
import type { Bus } from "./bus.ts";
import { CODE, unless } from "./errors.ts";
import { TOMBSTONE_LIFE_MS } from "./state-stream.ts";
import { NANOS_PER_MS } from "./streams.ts";

/** How long a dead process keeps an event from the others. */
export const ACK_WAIT_MS = 6000;
const UNREAD_LIFE_MS = TOMBSTONE_LIFE_MS / 2;

/** A function's place in one stream, for one kind. All replicas share it. */
export interface Consumer {
  name: string;
  streamType: StreamType;
  lane: Lane;
  kind: Kind;
}

export interface ConsumerInfo {
  name: string;
  config: { description?: string };
  num_pending: number;
  num_ack_pending: number;
  num_waiting: number;
  delivered: { stream_seq: number; last_active?: string };
}

export function consumerName(reader: string, kind: Kind): string {
  return `${reader}_${kindToken(kind)}`;
}

export interface Revision {
  /** Stands for all that the function's work depends on besides its events. */
  revision: string;
  /** A consumer of another revision is made anew, and so delivers the whole state again: that wakes every key. */
  rewind: boolean;
}

/** Makes the consumer, which only the lane's own site may do. */
export async function ensureConsumer(bus: Bus, consumer: Consumer, { revision, rewind }: Revision): Promise<void> {
  const { name, streamType, lane, kind } = consumer;
  const stream = streamName(streamType, lane);
  const path = `${stream}.${name}`;
  const found = await bus.api<ConsumerInfo>(`CONSUMER.INFO.${path}`).catch(unless(CODE.consumerNotFound));
  if (found && (!rewind || streamType === "history" || (found.config.description === revision && !isDeserted(found))))
    return;
  if (found) await bus.api(`CONSUMER.DELETE.${path}`).catch(unless(CODE.consumerNotFound));
  const config = {
    durable_name: name,
    description: revision,
    filter_subject: subjectPrefix(streamType, lane) + subjectsOf(kind),
    deliver_policy: "all",
    ack_policy: "explicit",
    ack_wait: ACK_WAIT_MS * NANOS_PER_MS,
    // An event that waits for a retry counts as pending, so any limit would let failing objects stop healthy ones.
    max_ack_pending: -1,
    ...(streamType === "state" && { inactive_threshold: UNREAD_LIFE_MS * NANOS_PER_MS }),
  };
  await bus.api(`CONSUMER.DURABLE.CREATE.${path}`, { stream_name: stream, config });
}

/** It may have missed tombstones. Newer servers do not let a consumer expire while a timer's redelivery is pending. */
function isDeserted({ num_waiting, num_ack_pending, delivered }: ConsumerInfo): boolean {
  const unreadMs = Date.now() - Date.parse(delivered.last_active ?? "");
  return num_waiting === 0 && num_ack_pending > 0 && unreadMs > UNREAD_LIFE_MS;
}

export async function listConsumers(bus: Bus, streamType: StreamType, lane: Lane): Promise<ConsumerInfo[]> {
  const all: ConsumerInfo[] = [];
  for (;;) {
    type Page = { total: number; consumers: ConsumerInfo[] | null };
    const { total, consumers } = await bus.api<Page>(`CONSUMER.LIST.${streamName(streamType, lane)}`, {
      offset: all.length,
    });
    all.push(...(consumers ?? []));
    if (!consumers?.length || all.length >= total) return all;
  }
}
