import { randomUUID } from "node:crypto";
import { TIMERS } from "../policy/mod.ts";
import { leaderStream } from "../protocol/mod.ts";
import type { Bus } from "./bus.ts";
import { BusUnavailable, CODE, unless } from "./errors.ts";
import { deleteMessage, publishFenced } from "./streams.ts";

/** The message that says who leads a cluster's bridges, as one process holds it while it leads. */
export class LeaderKey {
  readonly #bus: Bus;
  readonly #stream: string;
  readonly #subject: string;
  readonly #holder = randomUUID();
  #sequence = 0;
  #trustedUntil = 0;
  /** The connection's count of outages at the last renewal. Sequences begin again in a NATS that has restarted. */
  #outages = 0;

  constructor(bus: Bus, cluster: string) {
    const { stream, subject } = leaderStream(cluster);
    this.#bus = bus;
    this.#stream = stream;
    this.#subject = subject;
  }

  get isTrusted(): boolean {
    return performance.now() < this.#trustedUntil;
  }

  /** Resolves with false if another process holds it. */
  take(): Promise<boolean> {
    return this.#write(0);
  }

  /** Resolves with false once another process may have led. A process that was merely too slow to renew goes on. */
  async renew(): Promise<boolean> {
    if (!this.isTrusted && this.#bus.outages !== this.#outages) return false;
    try {
      return (await this.#write(this.#sequence)) || (await this.#takeBack());
    } catch (error) {
      return (
        this.isTrusted ||
        (error instanceof BusUnavailable && performance.now() < this.#trustedUntil + TIMERS.leaderGiveUpMs)
      );
    }
  }

  /** A successor need not wait for the key to expire. After the key's life, its sequence may be another's. */
  async release(): Promise<void> {
    if (this.isTrusted) await deleteMessage(this.#bus, this.#stream, this.#sequence).catch(() => {});
  }

  async #takeBack(): Promise<boolean> {
    if (this.#bus.outages !== this.#outages) return false;
    const query = { last_by_subj: this.#subject };
    const current = await this.#bus
      .api(({ streams }) => streams.getMessage(this.#stream, query))
      .catch(unless(CODE.noMessage));
    // The key has expired. If this write gets the very next sequence, nobody else has held it since.
    if (!current) return this.#write(0, this.#sequence + 1);
    // A renewal was stored, and its answer came too late.
    return current.string() === this.#holder && this.#write(current.seq);
  }

  async #write(fence: number, expectedSequence?: number): Promise<boolean> {
    const sentAt = performance.now();
    const { outages } = this.#bus;
    const sequence = await publishFenced(this.#bus, this.#subject, this.#holder, fence);
    if (sequence === undefined) return false;
    if (expectedSequence !== undefined && sequence !== expectedSequence) {
      await deleteMessage(this.#bus, this.#stream, sequence);
      return false;
    }
    this.#sequence = sequence;
    this.#trustedUntil = sentAt + TIMERS.leaderKeyTrustMs;
    this.#outages = outages;
    return true;
  }
}
