import { pause } from "../async/mod.ts";
import { ask, type Delivery, ensureConsumer, pull, type Revision, untilFirstEvent } from "../bus/mod.ts";
import { TIMERS } from "../policy/mod.ts";
import { type Consumer, digest } from "../protocol/mod.ts";
import { SUBSCRIBE } from "../protocol/operations.ts";
import type { Worker } from "../runtime/worker.ts";
import { ReadAhead } from "./read-ahead.ts";
import type { Site } from "./site.ts";

/** What a worker's results depend on besides its events. When either part is new to its consumers, every key is woken. */
export interface WorkerVersion {
  /** Stands for its config and its code. */
  revision: string;
  /** Changes when a lane may have lost something. */
  epochs?: string;
}

/** Feeds a worker from its consumers until the signal aborts. */
export async function consume(
  site: Site,
  worker: Worker,
  consumers: Consumer[],
  version: WorkerVersion,
  signal: AbortSignal,
): Promise<void> {
  const { bus } = site;
  const revision = digest(JSON.stringify(version), 16);
  const isNear = ({ lane }: Consumer): boolean => site.clustersOfProcess.includes(lane.cluster);
  const subscribe = async (consumer: Consumer, wanted: Revision): Promise<void> => {
    const { lane, name } = consumer;
    // Among many links, a question to this process itself would time out in the queue for NATS, and be asked again.
    if (lane.cluster === site.name || (isNear(consumer) && bus.pace.isSlowed))
      await ensureConsumer(bus, consumer, wanted);
    else await ask(bus, lane, SUBSCRIBE, { name, ...wanted }, { attempts: 1 });
  };
  // Only a change of revision makes a consumer anew, so it is changed and changed back.
  const rewind = async (consumer: Consumer): Promise<void> => {
    await subscribe(consumer, { revision: `${revision}-again`, rewind: true });
    await subscribe(consumer, { revision, rewind: true });
  };
  const follow = (consumer: Consumer): Promise<void> => {
    const { lane, streamType } = consumer;
    // Only once, or two replicas whose configs differ for a moment would keep rewinding each other.
    const wanted: Revision = { revision, rewind: true };
    const ensure = async (): Promise<void> => {
      await subscribe(consumer, wanted);
      wanted.rewind = false;
    };
    const readAhead = streamType === "state" ? new ReadAhead(bus, consumer, worker, signal) : undefined;
    const onDelivery = (delivery: Delivery): void => {
      const { stored } = delivery;
      readAhead?.note(delivery);
      if (stored.event) {
        worker.receive(lane, stored, stored.event, delivery);
        return;
      }
      delivery.ack();
      site.dropped(`${lane.id}.${stored.subject}`, String(stored.decoded));
      if (streamType === "state") site.askForRepair(lane, stored.subject);
    };
    return pull(bus, consumer, { ensure, onDelivery, isNear: isNear(consumer), signal });
  };
  const followOnceNeeded = (consumer: Consumer): Promise<void> => {
    const mayWait = isNear(consumer) && consumer.streamType === "state" && bus.pace.isSlowed;
    return mayWait ? untilFirstEvent(bus, consumer, signal).then(() => follow(consumer)) : follow(consumer);
  };
  worker.onCall = site.listenTo?.(worker);
  site.workers.add(worker);
  const leave = site.replicas.join({
    function: worker.environment.instance.fn.name,
    link: worker.environment.link?.name,
    revision: version.revision,
    async rewind() {
      await Promise.all(consumers.map(rewind));
    },
  });
  await Promise.all(consumers.map(followOnceNeeded));
  const stopped = new AbortController();
  await Promise.race([worker.stop().then(() => stopped.abort()), pause(TIMERS.stopPatienceMs, stopped.signal)]);
  site.workers.delete(worker);
  leave();
}
