import { inStep, pause } from "../async/mod.ts";
import { type Logger, messageOf } from "../diagnostics/mod.ts";
import type { KubeClient } from "../kube/mod.ts";

const EVERY_MS = 3000;
const RETRY_MS = 1000;
const SILENCE_MS = 10_000;

/** Keeps asking a cluster who it is, which also shows that it answers. */
export class Probe {
  clusterId?: string;
  readonly #client: KubeClient;
  readonly #log: Logger;

  constructor(client: KubeClient, log: Logger) {
    this.#client = client;
    this.#log = log;
  }

  get isAnswering(): boolean {
    return this.clusterId !== undefined && this.#client.silentForMs < SILENCE_MS;
  }

  /** Calls `onIdentity` with the first answer, and again whenever another cluster answers at the address. */
  async run(onIdentity: (clusterId: string) => void, signal: AbortSignal): Promise<void> {
    for (let lastError = ""; !signal.aborted; await pause(lastError ? RETRY_MS : inStep(EVERY_MS), signal)) {
      try {
        const id = await this.#client.id(signal);
        if (lastError) this.#log.info(`cluster "${this.#client.name}" answers again`);
        lastError = "";
        if (id === this.clusterId) continue;
        this.clusterId = id;
        onIdentity(id);
      } catch (error) {
        if (!lastError && !signal.aborted) this.#log.warn(`${messageOf(error)}; retrying`);
        lastError = messageOf(error);
      }
    }
  }
}
