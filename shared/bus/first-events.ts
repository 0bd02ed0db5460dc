import { onAbort } from "../async/mod.ts";
import type { Kind } from "../k8s/mod.ts";
import { TIMERS } from "../policy/mod.ts";
import { type Consumer, kindToken, subjectsOf } from "../protocol/mod.ts";
import type { Bus } from "./bus.ts";
import { StateStream } from "./state-stream.ts";

/** A kind in a lane, of which state has had no event yet. */
interface Awaited {
  state: StateStream;
  kind: Kind;
  wakers: Set<() => void>;
  stopWatching(): void;
  retry?: NodeJS.Timeout;
}

const byBus = new WeakMap<Bus, FirstEvents>();

/**
 * Resolves once state has had an event for the consumer, or the signal aborts. Most lanes have none of most kinds, and a
 * consumer takes some 50 KB of NATS's memory. The lane must be written in this process's NATS account.
 */
export function untilFirstEvent(bus: Bus, consumer: Consumer, signal: AbortSignal): Promise<void> {
  const firstEvents = byBus.get(bus) ?? new FirstEvents(bus);
  byBus.set(bus, firstEvents);
  return new Promise((resolve) => (signal.aborted ? resolve() : firstEvents.add(consumer, resolve, signal)));
}

/** A process waits for thousands, so they share one subscription for each lane and kind, and one timer. */
class FirstEvents {
  readonly #bus: Bus;
  readonly #awaited = new Map<string, Awaited>();
  #recheck?: NodeJS.Timeout;

  constructor(bus: Bus) {
    this.#bus = bus;
    bus.reconnects.listen(() => this.#lookForAll());
  }

  add(consumer: Consumer, resolve: () => void, signal: AbortSignal): void {
    const key = `${consumer.lane.id} ${kindToken(consumer.kind)}`;
    const awaited = this.#awaited.get(key) ?? this.#start(key, consumer);
    const wake = (): void => {
      stopListening();
      awaited.wakers.delete(wake);
      if (awaited.wakers.size === 0) this.#stop(key, awaited);
      resolve();
    };
    const stopListening = onAbort(signal, wake);
    awaited.wakers.add(wake);
  }

  #start(key: string, { lane, kind }: Consumer): Awaited {
    const state = new StateStream(this.#bus, lane);
    const awaited: Awaited = {
      state,
      kind,
      wakers: new Set(),
      stopWatching: state.watch(kind, () => wakeAll(awaited)),
    };
    if (this.#awaited.size === 0) this.#recheck = setInterval(() => this.#lookForAll(), TIMERS.dormantRecheckMs);
    this.#awaited.set(key, awaited);
    void this.#look(awaited);
    return awaited;
  }

  #stop(key: string, { stopWatching, retry }: Awaited): void {
    stopWatching();
    clearTimeout(retry);
    this.#awaited.delete(key);
    if (this.#awaited.size === 0) clearInterval(this.#recheck);
  }

  #lookForAll(): void {
    for (const awaited of this.#awaited.values()) void this.#look(awaited);
  }

  async #look(awaited: Awaited): Promise<void> {
    try {
      const first = await awaited.state.scan(subjectsOf(awaited.kind)).next();
      if (first.value) wakeAll(awaited);
    } catch {
      clearTimeout(awaited.retry);
      if (awaited.wakers.size > 0) awaited.retry = setTimeout(() => this.#look(awaited), TIMERS.pullMs);
    }
  }
}

function wakeAll({ wakers }: Awaited): void {
  for (const wake of wakers) wake();
}
