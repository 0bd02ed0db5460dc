import { TIMERS } from "../policy/mod.ts";
import type { Lane } from "../protocol/mod.ts";
import type { Bus } from "./bus.ts";
import { ensureStateStream, findStateSize, resizeStateStream, type StateSize, startingLimit } from "./state-size.ts";

/** How full a stream may be after each sort of publish, so that what is large never keeps out what is small. */
export const FILL = {
  bulk: 0.6,
  ordinary: 0.75,
  stub: 0.85,
  /** Nodes, namespaces and virtual objects, on which many pods depend. */
  essential: 0.9,
  /** NATS counts a little more than it checks, and drops its oldest message where that overflows. */
  tombstone: 0.95,
} as const;

export const NO_ROOM =
  "its state stream has no room for it: give JetStream more memory, or raise nats.stateMaxBytes if that is set";

/** The factors by which a stream tries to grow. */
const GROWTH = [2, 1.25];
const GROW_ABOVE = 1 / 2;
const SHRINK_BELOW = 1 / 8;
/** Other processes publish too, so it asks again after this much time, or after this part of the limit. */
const STALE = { afterMs: 5000, afterPart: 1 / 32 } as const;

const capacitiesByBus = new WeakMap<Bus, Map<string, StreamCapacity>>();

/** All that a process publishes to a lane is counted in one place. */
export function capacityOf(bus: Bus, lane: Lane): StreamCapacity {
  const capacities = capacitiesByBus.get(bus) ?? new Map<string, StreamCapacity>();
  const capacity = capacities.get(lane.id) ?? new StreamCapacity(bus, lane);
  capacities.set(lane.id, capacity);
  capacitiesByBus.set(bus, capacities);
  return capacity;
}

/** The room in one state stream. It counts what this process publishes, and asks NATS only now and then. */
export class StreamCapacity {
  limit = Number.POSITIVE_INFINITY;
  /** What this process has published in tombstones since they were last looked for. */
  tombstoneBytes = 0;
  readonly #bus: Bus;
  readonly #lane: Lane;
  /** An estimate that errs on the high side. */
  #used = 0;
  /** Running totals. Their difference is on its way to NATS. */
  #claimed = 0;
  #settled = 0;
  #measured = { atMs: Number.NEGATIVE_INFINITY, claimed: 0 };
  #startingLimit?: number;
  #resizing?: Promise<void>;
  #cannotGrowUntil = 0;

  constructor(bus: Bus, lane: Lane) {
    this.#bus = bus;
    this.#lane = lane;
  }

  /** The stream is over half full although it has just tried to grow. */
  get isTight(): boolean {
    return this.#used > this.limit * GROW_ABOVE;
  }

  /** For the lane's bridge: makes the stream where it is missing, and learns how full it is. */
  ensure(): Promise<void> {
    return this.#measure(ensureStateStream);
  }

  fits(bytes: number, fill: number): boolean {
    return bytes <= 0 || this.#used + bytes <= this.limit * fill;
  }

  /** Runs a publish that adds this many bytes, unless the stream has no room for them and cannot get it. */
  async spend<T>(bytes: number, fill: number, publish: () => Promise<T>): Promise<T | undefined> {
    if (bytes <= 0) return publish();
    if (performance.now() - this.#measured.atMs > STALE.afterMs) await this.#resize(() => this.#measure(findStateSize));
    while (this.#resizing || !this.fits(bytes, fill)) {
      if (!this.#resizing && performance.now() < this.#cannotGrowUntil) return undefined;
      await this.#resize(() => this.#growFor(bytes, fill));
    }
    this.#used += bytes;
    this.#claimed += bytes;
    if (this.#claimed - this.#measured.claimed > this.limit * STALE.afterPart)
      this.#measure(findStateSize).catch(() => {});
    try {
      return await publish();
    } finally {
      this.#settled += bytes;
    }
  }

  /** For the lane's bridge: keeps the limit in step with what the stream holds. */
  async adjust(isWanted: boolean): Promise<void> {
    if (this.#isFixed) return;
    await this.#resize(async () => {
      if (this.limit === Number.POSITIVE_INFINITY) await this.#bound();
      else if (isWanted || this.isTight) await this.#grow();
      else if (this.#used < this.limit * SHRINK_BELOW) await this.#shrink();
    });
  }

  async #measure(ask: (bus: Bus, lane: Lane) => Promise<StateSize>): Promise<void> {
    const settled = this.#settled;
    this.#measured = { atMs: performance.now(), claimed: this.#claimed };
    const { bytes, limit } = await ask(this.#bus, this.#lane);
    this.#used = bytes + this.#claimed - settled;
    this.limit = limit;
  }

  get #isFixed(): boolean {
    return this.#bus.config.stateMaxBytes !== undefined;
  }

  /** Those who need room while the limit changes wait for that change. */
  #resize(change: () => Promise<void>): Promise<void> {
    this.#resizing ??= change().finally(() => {
      this.#resizing = undefined;
    });
    return this.#resizing;
  }

  async #growFor(bytes: number, fill: number): Promise<void> {
    await this.#measure(findStateSize);
    if (this.fits(bytes, fill) || (await this.#grow())) return;
    this.#cannotGrowUntil = performance.now() + TIMERS.growthRetryMs;
  }

  async #grow(): Promise<boolean> {
    if (this.#isFixed) return false;
    for (const factor of GROWTH) if (await this.#setLimit((limit) => limit * factor)) return true;
    return false;
  }

  async #shrink(): Promise<void> {
    const limit = Math.max(await this.#least(), this.#used / SHRINK_BELOW / 2);
    if (limit < this.limit) await this.#setLimit(() => limit);
  }

  async #bound(): Promise<void> {
    const limit = Math.max(await this.#least(), this.#used / GROW_ABOVE);
    await this.#setLimit(() => limit);
  }

  async #least(): Promise<number> {
    this.#startingLimit ??= await startingLimit(this.#bus, this.#lane);
    return this.#startingLimit;
  }

  async #setLimit(choose: (current: number) => number): Promise<boolean> {
    const limit = await resizeStateStream(this.#bus, this.#lane, choose);
    this.limit = limit ?? this.limit;
    return limit !== undefined;
  }
}
