import { Random } from "./random.ts";

const BEGINNING = Date.UTC(2030, 0, 1);

/** Something that is to happen. It also stands in for Node's `Timeout`. */
class Timer {
  readonly at: number;
  /** Unset once it is cancelled. */
  run?: () => void;

  constructor(at: number, run: () => void) {
    this.at = at;
    this.run = run;
  }

  cancel(): void {
    this.run = undefined;
  }

  unref(): this {
    return this;
  }
}

/** Simulated time. Everything that happens is a timer here, so a seed decides the order of it all. */
export class Timeline {
  readonly random: Random;
  /** Milliseconds since the beginning. */
  elapsed = 0;
  /** The share of messages that are held up for long. */
  turbulence = 0;
  /** The soonest last. */
  readonly #timers: Timer[] = [];

  constructor(seed: number) {
    this.random = new Random(seed);
  }

  readonly now = (): Date => new Date(BEGINNING + this.elapsed);

  after(delayMs: number, run: () => void): Timer {
    const timer = new Timer(this.elapsed + delayMs, run);
    const timers = this.#timers;
    // Most timers are short, so few others have to move.
    let index = timers.length;
    while (index > 0 && (timers[index - 1] as Timer).at <= timer.at) {
      timers[index] = timers[index - 1] as Timer;
      index--;
    }
    timers[index] = timer;
    return timer;
  }

  /** How long one message takes: mostly a few milliseconds, and now and then up to eight seconds. */
  latency(): number {
    return this.random.chance(this.turbulence) ? this.random.duration(32, 8192) : 1 + this.random.below(4);
  }

  /** Runs the timers up to that time, or until `isOver`. */
  async run(untilMs: number, isOver: () => boolean): Promise<void> {
    await microtasks();
    while (!isOver()) {
      const timer = this.#timers.pop();
      if (!timer || timer.at > untilMs) return;
      if (!timer.run) continue;
      this.elapsed = timer.at;
      timer.run();
      await microtasks();
    }
  }

  /**
   * Puts the process's timers, clocks and chance on this timeline while `work` lasts. Since `run` never
   * returns to the event loop, nothing else sees that.
   */
  async govern<T>(work: () => Promise<T>): Promise<T> {
    // It begins in a turn of the event loop of its own, or the order of its first promises would depend on the caller.
    await new Promise(setImmediate);
    const real = { setTimeout, clearTimeout, random: Math.random, now: Date.now };
    Object.assign(globalThis, {
      setTimeout: (run: () => void, delayMs = 0) => this.after(delayMs, run),
      clearTimeout: (timer?: Timer) => timer?.cancel(),
    });
    Math.random = () => this.random.next();
    performance.now = () => this.elapsed;
    Date.now = () => BEGINNING + this.elapsed;
    try {
      return await work();
    } finally {
      globalThis.setTimeout = real.setTimeout;
      globalThis.clearTimeout = real.clearTimeout;
      Math.random = real.random;
      Date.now = real.now;
      Reflect.deleteProperty(performance, "now");
    }
  }
}

/** Resolves when every promise that can go on has. */
function microtasks(): Promise<void> {
  return new Promise((resolve) => process.nextTick(resolve));
}
