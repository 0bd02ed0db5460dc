import { backOff, inStep, Notifier, pause } from "../async/mod.ts";
import { messageOf } from "../diagnostics/mod.ts";
import { TIMERS } from "../policy/mod.ts";
import { type Consumer, streamName, subjectPrefix } from "../protocol/mod.ts";
import type { Bus, Message } from "./bus.ts";
import { nanos } from "./nats.ts";
import { StoredMessage } from "./stored-message.ts";

export interface Delivery {
  stored: StoredMessage;
  /** Whether it has been delivered before. */
  isRepeat(): boolean;
  /** How many messages wait behind it. */
  pending: number;
  /** Done with it. */
  ack(): void;
  /** Delivers it again, to any replica, unless it is superseded first. */
  again(delayMs: number): void;
}

export interface PullOptions {
  /** Makes the consumer where it is missing. */
  ensure(): Promise<void>;
  onDelivery(delivery: Delivery): void;
  /** The lane is written in this process's NATS account, where NATS sees at once that a pull's sender has gone. */
  isNear: boolean;
  signal: AbortSignal;
}

const BATCH = 64;
/** The most deliveries that a process holds unsettled. The rest stay in the stream, where they compact. */
const MOST_HELD = 2 * BATCH;
const PULL_EXPIRED = 408;

/**
 * Takes a consumer's messages until the signal aborts. The client's own `consume` cannot be told to hold back, and
 * does not notice a consumer that is gone.
 */
export async function pull(bus: Bus, consumer: Consumer, options: PullOptions): Promise<void> {
  const { ensure, onDelivery, isNear, signal } = options;
  const { streamType, lane, name } = consumer;
  const next = `$JS.API.CONSUMER.MSG.NEXT.${streamName(streamType, lane)}.${name}`;
  const prefix = subjectPrefix(streamType, lane);
  const inbox = bus.newInbox();
  const held = new Set<string>();
  const progress = new Notifier();
  /** How many more messages the open pull may bring. A status that ends it in good order makes that none. */
  let awaited = 0;
  /** The last pull has brought nothing. */
  let isIdle = false;
  /** Runs only while something is held. */
  let keepHeld: NodeJS.Timeout | undefined;
  const claimMoreTime = (): void => {
    for (const reply of held) bus.publish(reply, "+WPI");
    keepHeld = held.size > 0 ? setTimeout(claimMoreTime, TIMERS.ackWaitMs / 3) : undefined;
  };

  const settle = (reply: string, verdict: string): void => {
    bus.publish(reply, verdict);
    if (held.delete(reply) && awaited === 0 && held.size === MOST_HELD - BATCH) progress.send();
  };
  const onMessage = (message: Message): void => {
    const { reply } = message;
    if (!reply) {
      if (message.headers?.code === PULL_EXPIRED) awaited = 0;
      progress.send();
      return;
    }
    held.add(reply);
    isIdle = false;
    keepHeld ??= setTimeout(claimMoreTime, TIMERS.ackWaitMs / 3);
    if (awaited === 1) progress.send();
    awaited = Math.max(0, awaited - 1);
    const { deliveries, sequence, pending } = ackFields(reply);
    onDelivery({
      stored: new StoredMessage(lane, message.subject.slice(prefix.length), sequence, message.data),
      isRepeat: () => deliveries > 1,
      pending,
      ack: () => settle(reply, "+ACK"),
      again: (delayMs) => settle(reply, `-NAK {"delay":${nanos(Math.max(1, Math.round(delayMs)))}}`),
    });
  };

  const unsubscribe = bus.subscribe(inbox, onMessage);
  const stopListening = bus.reconnects.listen(() => progress.send());
  let failures = 0;
  while (!signal.aborted) {
    try {
      await ensure();
      awaited = 0;
      // A rewind may delete the consumer again at once, and a pull to a missing consumer gets no answer.
      isIdle = false;
      // A pull that does not end in good order may mean that the consumer is gone.
      while (awaited === 0 && !signal.aborted) {
        while (held.size > MOST_HELD - BATCH && !signal.aborted) await progress.wait(TIMERS.pullMs, signal);
        if (signal.aborted) break;
        // A long pull asks for one message, which is all that it can keep from the others if this process freezes.
        const isLong = isIdle && isNear && bus.pace.isSlowed;
        awaited = isLong ? 1 : BATCH;
        isIdle = true;
        const pullMs = isLong ? longPullMs(bus) : TIMERS.pullMs;
        const lifeMs = pullMs - TIMERS.pullBeatMs + inStep(TIMERS.pullBeatMs);
        bus.publish(next, JSON.stringify({ batch: awaited, expires: nanos(lifeMs) }), { reply: inbox });
        await progress.wait(lifeMs + 1000, signal);
        failures = 0;
      }
      await pause(100, signal);
    } catch (error) {
      failures++;
      const level = failures === 8 && bus.connected ? "warn" : "debug";
      bus.log[level](`cannot subscribe ${name}: ${messageOf(error)}`);
      await pause(backOff(failures, 50, 2000), signal);
    }
  }
  clearTimeout(keepHeld);
  stopListening();
  unsubscribe();
}

/** A NATS cluster may lose a pull without a word. A single server says when it ends one. */
function longPullMs({ pace, server }: Bus): number {
  return server.clustered ? pace.of("pullMs") : TIMERS.longestPullMs;
}

/** From `$JS.ACK.….<deliveries>.<stream sequence>.<consumer sequence>.<time>.<pending>`, which has two layouts. */
function ackFields(reply: string): Record<"deliveries" | "sequence" | "pending", number> {
  const tokens = reply.split(".");
  const at = tokens.length === 9 ? 4 : 6;
  const field = (offset: number): number => Number(tokens[at + offset]);
  return { deliveries: field(0), sequence: field(1), pending: field(4) };
}
