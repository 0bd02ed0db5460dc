import { type Bus, ensureStateStream, type Lane, resizeStateStream, startingLimit } from "../bus/mod.ts";

/** How full a stream may be after each sort of publish, so that what is large never keeps out what is small. */
export const FILL = {
  bulk: 0.6,
  ordinary: 0.75,
  stub: 0.9,
  /** NATS counts a little more than it checks, and drops its oldest message where that overflows. */
  tombstone: 0.95,
} as const;

/** The factors by which a stream tries to grow. */
const GROWTH = [2, 1.25];
const GROW_ABOVE = 1 / 2;
const SHRINK_BELOW = 1 / 8;
const RETRY_GROWTH_MS = 1000;

/** The room in one state stream. It counts what its outlet publishes, and asks NATS only when that comes near the limit. */
export class Room {
  limit = Number.POSITIVE_INFINITY;
  readonly #bus: Bus;
  readonly #lane: Lane;
  /** An estimate that errs on the high side. */
  #used = 0;
  /** Running totals. Their difference is on its way to NATS. */
  #claimed = 0;
  #settled = 0;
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

  /** Makes the stream where it is missing, and learns how full it is. */
  async measure(): Promise<void> {
    const settled = this.#settled;
    const { bytes, limit } = await ensureStateStream(this.#bus, this.#lane);
    this.#used = bytes + this.#claimed - settled;
    this.limit = limit;
  }

  fits(bytes: number, fill: number): boolean {
    return bytes <= 0 || this.#used + bytes <= this.limit * fill;
  }

  /** Runs a publish that adds this many bytes, unless the stream has no room for them and cannot get it. */
  async spend<T>(bytes: number, fill: number, publish: () => Promise<T>): Promise<T | undefined> {
    if (bytes <= 0) return publish();
    while (this.#resizing || !this.fits(bytes, fill)) {
      if (!this.#resizing && performance.now() < this.#cannotGrowUntil) return undefined;
      await this.#resize(() => this.#growFor(bytes, fill));
    }
    this.#used += bytes;
    this.#claimed += bytes;
    try {
      return await publish();
    } finally {
      this.#settled += bytes;
    }
  }

  /** Keeps the limit in step with what the stream holds, since functions emit into it too. */
  async adjust(isWanted: boolean): Promise<void> {
    if (this.#isFixed) return;
    await this.#resize(async () => {
      if (this.limit === Number.POSITIVE_INFINITY) await this.#bound();
      else if (isWanted || this.isTight) await this.#grow();
      else if (this.#used < this.limit * SHRINK_BELOW) await this.#shrink();
    });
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
    await this.measure();
    if (this.fits(bytes, fill) || (await this.#grow())) return;
    this.#cannotGrowUntil = performance.now() + RETRY_GROWTH_MS;
  }

  async #grow(): Promise<boolean> {
    if (this.#isFixed) return false;
    for (const factor of GROWTH) if (await this.#setLimit(this.limit * factor)) return true;
    return false;
  }

  async #shrink(): Promise<void> {
    const limit = Math.max(await this.#least(), this.#used / SHRINK_BELOW / 2);
    if (limit < this.limit) await this.#setLimit(limit);
  }

  async #bound(): Promise<void> {
    await this.#setLimit(Math.max(await this.#least(), this.#used / GROW_ABOVE));
  }

  async #least(): Promise<number> {
    this.#startingLimit ??= await startingLimit(this.#bus, this.#lane);
    return this.#startingLimit;
  }

  async #setLimit(bytes: number): Promise<boolean> {
    const limit = Math.ceil(bytes);
    const isSet = await resizeStateStream(this.#bus, this.#lane, limit);
    if (isSet) this.limit = limit;
    return isSet;
  }
}
