import { campaign, type Leadership } from "../bus/mod.ts";
import type { BridgePlan } from "../routing/watches.ts";
import { Bridge, type BridgeOptions } from "./bridge.ts";

/** Another replica may still reach the cluster, and must have its turn before the mirrors' leases run out. */
const RESIGN_MS = 15_000;

/** A process's bid to be a cluster's bridge. Only the one that leads watches the cluster. */
export class LeaderElection {
  readonly #options: Omit<BridgeOptions, "leadership">;
  #plan: BridgePlan;
  #bridge?: Bridge;

  constructor(plan: BridgePlan, options: Omit<BridgeOptions, "leadership">) {
    this.#plan = plan;
    this.#options = options;
  }

  replan(plan: BridgePlan): void {
    if (JSON.stringify(plan) === JSON.stringify(this.#plan)) return;
    this.#plan = plan;
    this.#bridge?.replan(plan);
  }

  run(signal: AbortSignal): Promise<void> {
    const { bus, client } = this.#options;
    const isFit = (): boolean => client.silentForMs < RESIGN_MS;
    return campaign(bus, this.#plan.cluster, { lead: (leadership) => this.#lead(leadership), isFit }, signal);
  }

  async #lead(leadership: Leadership): Promise<void> {
    this.#options.log.info(`this process is now the bridge of ${this.#plan.cluster}`);
    this.#bridge = new Bridge(this.#plan, { ...this.#options, leadership });
    await this.#bridge.ended();
    this.#bridge = undefined;
  }
}
