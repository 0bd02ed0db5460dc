import { campaign, type Leadership } from "../bus/mod.ts";
import { Bridge, type BridgeConfig, type BridgeOptions } from "./bridge.ts";

/** Another replica may still reach the cluster, and must have its turn before the mirrors' leases run out. */
const RESIGN_MS = 15_000;

/** Stands for election as a cluster's bridge. Only the one that leads watches the cluster. */
export class LeaderElection {
  readonly #options: Omit<BridgeOptions, "leadership">;
  #config: BridgeConfig;
  #bridge?: Bridge;

  constructor(config: BridgeConfig, options: Omit<BridgeOptions, "leadership">) {
    this.#config = config;
    this.#options = options;
  }

  configure(config: BridgeConfig): void {
    if (JSON.stringify(config) === JSON.stringify(this.#config)) return;
    this.#config = config;
    this.#bridge?.configure(config);
  }

  run(signal: AbortSignal): Promise<void> {
    const { bus, client } = this.#options;
    const isFit = (): boolean => client.silentForMs < RESIGN_MS;
    return campaign(bus, this.#config.table.cluster, { lead: (leadership) => this.#lead(leadership), isFit }, signal);
  }

  async #lead(leadership: Leadership): Promise<void> {
    this.#options.log.info(`this process is now the bridge of ${this.#config.table.cluster}`);
    this.#bridge = new Bridge(this.#config, { ...this.#options, leadership });
    await this.#bridge.ended();
    this.#bridge = undefined;
  }
}
