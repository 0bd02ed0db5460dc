import { hostname } from "node:os";
import { untilAborted } from "../async/mod.ts";
import { type AnswerOptions, answer, type Bus, ensureConsumer } from "../bus/mod.ts";
import { HEARTBEAT, type Heartbeat, SUBSCRIBE } from "../protocol/operations.ts";
import type { LinkEnd } from "../routing/watches.ts";

/** Answers for one end of a link: how the cluster is, and with the consumers that the other side's functions need. */
export async function answerForLink(
  bus: Bus,
  { lane, settings, peerConsumers }: LinkEnd,
  pulse: () => Omit<Heartbeat, "leader">,
  options: AnswerOptions,
): Promise<void> {
  const leader = `${hostname()}/${process.pid}`;
  answer(bus, lane, HEARTBEAT, () => ({ ...pulse(), ...settings, leader }), options);
  answer(
    bus,
    lane,
    SUBSCRIBE,
    async ({ name, ...revision }) => {
      const consumer = peerConsumers.find((each) => each.name === name);
      if (!consumer) throw new Error(`${lane.cluster}'s config has no such function: list it there too`);
      await ensureConsumer(bus, consumer, revision);
      return {};
    },
    options,
  );
  await untilAborted(options.signal);
}
