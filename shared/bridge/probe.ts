import { inStep, pause } from "../async/mod.ts";
import { type Logger, messageOf } from "../diagnostics/mod.ts";
import type { KubeClient } from "../kube/mod.ts";
import { TIMERS } from "../policy/mod.ts";

/** In periods. At the slowest pace it outlasts a round of leases, which is all that an idle tenant is asked. */
const LATEST_ANSWER = 1.25;

/** Keeps asking a cluster who it is, which also shows that it answers. */
export class Probe {
  clusterId?: string;
  /** Why the last question failed, if it did. */
  problem?: string;
  readonly #client: KubeClient;
  readonly #log: Logger;

  readonly #periodMs: () => number;

  constructor(client: KubeClient, periodMs: () => number, log: Logger) {
    this.#periodMs = periodMs;
    this.#client = client;
    this.#log = log;
  }

  /** How many times less often than by default the cluster is asked. */
  get slowdown(): number {
    return this.#periodMs() / TIMERS.probeMs;
  }

  /** A longer period leaves the cluster unasked for longer, which is no silence of its own. */
  get silentForMs(): number {
    return this.#client.silentForMs - 1.5 * (this.#periodMs() - TIMERS.probeMs);
  }

  get isAnswering(): boolean {
    return this.clusterId !== undefined && this.silentForMs < TIMERS.clusterSilenceMs;
  }

  /** Calls `onIdentity` with the first answer, and again whenever another cluster answers at the address. */
  async run(onIdentity: (clusterId: string) => void, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        const id = await this.#client.id(signal);
        if (this.problem) this.#log.info(`cluster "${this.#client.name}" answers again`);
        this.problem = undefined;
        if (id !== this.clusterId) {
          this.clusterId = id;
          onIdentity(id);
        }
      } catch (error) {
        if (!this.problem && !signal.aborted) this.#log.warn(`${messageOf(error)}; retrying`);
        this.problem = messageOf(error);
      }
      await (this.problem ? pause(TIMERS.probeRetryMs, signal) : this.#untilDue(signal));
    }
  }

  /**
   * Among many links, the answers to other requests stand in for some rounds. They show that the cluster is there, and
   * another cluster could hardly take its place without a fault.
   */
  async #untilDue(signal: AbortSignal): Promise<void> {
    const client = this.#client;
    const { faults } = client;
    const latest = performance.now() + this.#periodMs() * (this.slowdown - 1);
    await pause(inStep(this.#periodMs()), signal);
    while (client.faults === faults && performance.now() < latest && !signal.aborted) {
      const restMs = this.#periodMs() * LATEST_ANSWER - client.silentForMs;
      if (restMs < 0) return;
      await pause(restMs + inStep(TIMERS.probeMs), signal);
    }
  }
}
