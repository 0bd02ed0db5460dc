// Byte streams that a link's tenant side opens to its host side.
import { randomBytes } from "node:crypto";
import * as z from "zod";
import type { LinkConfig } from "../policy/mod.ts";
import { linkLane, otherSide, relaySubject, type Side } from "../protocol/mod.ts";
import type { Operation } from "../protocol/operations.ts";
import type { Bus } from "./bus.ts";
import { Channel } from "./channel.ts";
import { type AnswerOptions, answer, ask } from "./relay.ts";

/** The host's side answers with the ID of the channel on which it waits. */
export type ChannelOperation<Question> = Operation<Question, { id: string }>;

/** For one link in one process. With the window, this bounds the memory that a tenant can take on the host's side. */
const MAX_CHANNELS = 512;

export function channelOperation<Question>(name: string, question: z.ZodType<Question>): ChannelOperation<Question> {
  return { name, question, answer: z.object({ id: z.string().regex(/^[0-9a-f]{32}$/) }) };
}

export async function openChannel<Question>(
  bus: Bus,
  link: LinkConfig,
  operation: ChannelOperation<Question>,
  question: Question,
): Promise<Channel> {
  const { id } = await ask(bus, linkLane(link, "host"), operation, question, { attempts: 4 });
  return endOf(bus, link, "tenant", id);
}

/**
 * A question may be repeated, and so reach several replicas, but the asker speaks on only one of the channels that
 * they offer. `serve` is called only then, so it runs at most once for each.
 */
export function acceptChannels<Question>(
  bus: Bus,
  link: LinkConfig,
  operation: ChannelOperation<Question>,
  serve: (question: Question, channel: Channel) => void,
  options: AnswerOptions,
): void {
  const open = new Set<Channel>();
  const offer = (question: Question): { id: string } => {
    if (open.size >= MAX_CHANNELS) throw new Error(`${MAX_CHANNELS} streams are open on this link already`);
    const id = randomBytes(16).toString("hex");
    const channel = endOf(bus, link, "host", id);
    open.add(channel);
    channel.once("close", () => open.delete(channel));
    channel.once("heard", () => serve(question, channel));
    return { id };
  };
  answer(bus, linkLane(link, "host"), operation, offer, options);
  options.signal.addEventListener("abort", () => {
    for (const channel of open) channel.destroy(new Error(`podferry on ${link.host} has stopped serving the link`));
  });
}

function endOf(bus: Bus, link: LinkConfig, side: Side, id: string): Channel {
  const subjectOf = (listener: Side): string => relaySubject(linkLane(link, listener), `channel.${id}`);
  const own = subjectOf(side);
  const theirs = subjectOf(otherSide(side));
  const { outages } = bus;
  return new Channel({
    // An outage may be over before the channel next looks.
    get connected() {
      return bus.connected && bus.outages === outages;
    },
    send: (frame) => bus.publish(theirs, frame),
    listen: (onFrame) => bus.subscribe(own, ({ data }) => onFrame(data)),
  });
}
