import type { Bus, State } from "../bus/mod.ts";
import type { Logger } from "../diagnostics/mod.ts";
import type { KubeClient } from "../kube/mod.ts";
import type { Lane } from "../protocol/mod.ts";
import type { Worker } from "../runtime/mod.ts";
import type { KubeletEndpoint } from "./kubelet-endpoint.ts";

/** What one side of a link needs of its site. */
export interface LinkSite {
  readonly name: string;
  readonly bus: Bus;
  readonly client: KubeClient;
  readonly log: Logger;
  readonly probe: { clusterId?: string; isAnswering: boolean };
  readonly kubelet?: KubeletEndpoint;
  readonly workers: Iterable<Worker>;
  state(lane: Lane): State;
  /** The cluster's ID, by a request that begins after this call. */
  currentId(): Promise<string>;
  /** Counts a malformed message. */
  dropped(subject: string, problem: string): void;
}
