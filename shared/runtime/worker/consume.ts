import { pause } from "../../async/mod.ts";
import { ask, type Consumer, type Delivery, ensureConsumer, pull, type Revision, SUBSCRIBE } from "../../bus/mod.ts";
import type { Site } from "../site.ts";
import type { Worker } from "./worker.ts";

/** A link's next run, and the process's exit, wait for its functions. One that hangs must not hold up the others. */
const STOP_PATIENCE_MS = 5000;

/** Feeds a worker from its consumers until the signal aborts. A `revision` that is new to them wakes every key. */
export async function consume(
  site: Site,
  worker: Worker,
  consumers: Consumer[],
  revision: string,
  signal: AbortSignal,
): Promise<void> {
  const { bus } = site;
  const follow = (consumer: Consumer): Promise<void> => {
    const { lane, name, store } = consumer;
    // Only once, or two replicas whose configs differ for a moment would keep rewinding each other.
    const wanted: Revision = { revision, rewind: true };
    const ensure = async (): Promise<void> => {
      if (lane.cluster === site.name) await ensureConsumer(bus, consumer, wanted);
      else await ask(bus, lane, SUBSCRIBE, { name, ...wanted }, { attempts: 1 });
      wanted.rewind = false;
    };
    const onDelivery = (delivery: Delivery): void => {
      const { stored } = delivery;
      if (stored.event) {
        worker.receive(lane, stored, stored.event, delivery);
        return;
      }
      delivery.ack();
      site.dropped(`${lane.id}.${stored.slot}`, String(stored.decoded));
      if (store === "state") site.askForRepair(lane, stored.slot);
    };
    return pull(bus, consumer, { ensure, onDelivery, signal });
  };
  worker.onCall = site.listenTo?.(worker);
  site.workers.add(worker);
  await Promise.all(consumers.map(follow));
  const stopped = new AbortController();
  await Promise.race([worker.stop().then(() => stopped.abort()), pause(STOP_PATIENCE_MS, stopped.signal)]);
  site.workers.delete(worker);
}
