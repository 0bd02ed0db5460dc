import { Random } from "./random.ts";

const BEGINNING = Date.UTC(2030, 0, 1);

interface Appointment {
  at: number;
  /** Unset once it is cancelled. */
  run?(): void;
}

/** Simulated time. Everything that happens is an appointment here, so a seed decides the order of it all. */
export class Timeline {
  readonly random: Random;
  /** Milliseconds since the beginning. */
  elapsed = 0;
  /** The share of messages that are held up for long. */
  turbulence = 0;
  /** The soonest last. */
  readonly #appointments: Appointment[] = [];

  constructor(seed: number) {
    this.random = new Random(seed);
  }

  readonly now = (): Date => new Date(BEGINNING + this.elapsed);

  after(delayMs: number, run: () => void): Appointment {
    const appointment = { at: this.elapsed + delayMs, run };
    const later = this.#appointments.findLastIndex(({ at }) => at > appointment.at);
    this.#appointments.splice(later + 1, 0, appointment);
    return appointment;
  }

  /** How long one message takes: mostly a few milliseconds, and now and then up to eight seconds. */
  latency(): number {
    return this.random.chance(this.turbulence) ? 2 ** (5 + 8 * this.random.next()) : 1 + this.random.below(4);
  }

  /** Keeps the appointments up to that time, or until `isOver`. Says whether none is left. */
  async run(untilMs: number, isOver: () => boolean): Promise<boolean> {
    for (await microtasks(); !isOver(); ) {
      const next = this.#appointments.at(-1);
      if (!next) return true;
      if (next.run && next.at > untilMs) break;
      this.#appointments.pop();
      if (!next.run) continue;
      this.elapsed = next.at;
      next.run();
      await microtasks();
    }
    return false;
  }

  /**
   * Puts the process's timers, clocks and chance on this timeline while `work` lasts. Since `run` never
   * returns to the event loop, nothing else sees that.
   */
  async govern<T>(work: () => Promise<T>): Promise<T> {
    const [timers, { random }, { now }] = [{ setTimeout, clearTimeout }, Math, Date];
    const timer = (run: () => void, delayMs = 0) => Object.assign(this.after(delayMs, run), { unref() {} });
    const cancel = (appointment?: Appointment) => appointment && Object.assign(appointment, { run: undefined });
    Object.assign(globalThis, { setTimeout: timer, clearTimeout: cancel });
    Math.random = () => this.random.next();
    performance.now = () => this.elapsed;
    Date.now = () => BEGINNING + this.elapsed;
    try {
      return await work();
    } finally {
      Object.assign(globalThis, timers);
      Math.random = random;
      Date.now = now;
      Reflect.deleteProperty(performance, "now");
    }
  }
}

/** Resolves when every promise that can go on has. */
function microtasks(): Promise<void> {
  return new Promise((resolve) => process.nextTick(resolve));
}
