import type { Kind } from "../k8s/mod.ts";
import { kindToken, type Lane, subjectOf } from "../protocol/mod.ts";
import { lanesToRead } from "../routing/mod.ts";
import type { AwaitedObject } from "../sdk/mod.ts";
import type { Environment } from "./environment.ts";

const MOST_REMEMBERED = 1000;

/** The keys of one worker that wait for a change of some object. The change may be any replica's work. */
export class Waiters {
  /** Counts the changes. A call notes it before it reads anything. */
  clock = 0;
  readonly #environment: Environment;
  /** By the kind's token: the function that ends its watch. */
  readonly #watches = new Map<string, () => void>();
  /** By subject, and then by key. */
  readonly #waiting = new Map<string, Map<string, () => void>>();
  readonly #changedAt = new Map<string, number>();
  /** It does not know all the changes before this. */
  #knownSince = 0;

  constructor(environment: Environment) {
    this.#environment = environment;
  }

  /**
   * Calls `resume` at the object's next change, or at once if there may have been one since the clock showed `since`.
   * It gives up after `forMs`, and returns false if it cannot watch the object at all.
   */
  add(key: string, { kind, name }: AwaitedObject, since: number, forMs: number, resume: () => void): boolean {
    const { instance } = this.#environment;
    const [lane] = lanesToRead(instance, instance.side, kind);
    if (!lane || !this.#watch(lane, kind)) return false;
    const subject = subjectOf(lane, kind, name);
    if (Math.max(this.#knownSince, this.#changedAt.get(subject) ?? 0) > since) {
      resume();
      return true;
    }
    const byKey = this.#waiting.get(subject) ?? new Map<string, () => void>();
    this.#waiting.set(subject, byKey.set(key, resume));
    setTimeout(() => this.#remove(subject, key, resume), forMs).unref();
    return true;
  }

  stop(): void {
    for (const stop of this.#watches.values()) stop();
  }

  #watch(lane: Lane, kind: Kind): boolean {
    if (this.#watches.has(kindToken(kind))) return true;
    const stop = this.#environment.state(lane).watch?.(kind, (subject) => this.#changed(subject));
    if (!stop) return false;
    this.#watches.set(kindToken(kind), stop);
    this.#knownSince = ++this.clock;
    return true;
  }

  #changed(subject: string): void {
    if (this.#changedAt.size === MOST_REMEMBERED) {
      this.#changedAt.clear();
      this.#knownSince = this.clock;
    }
    this.#changedAt.set(subject, ++this.clock);
    const byKey = this.#waiting.get(subject);
    this.#waiting.delete(subject);
    for (const resume of byKey?.values() ?? []) resume();
  }

  #remove(subject: string, key: string, resume: () => void): void {
    const byKey = this.#waiting.get(subject);
    if (byKey?.get(key) === resume) byKey.delete(key);
    if (byKey?.size === 0) this.#waiting.delete(subject);
  }
}
