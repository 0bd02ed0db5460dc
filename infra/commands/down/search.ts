import { messageOf } from "../../../shared/diagnostics/mod.ts";
import type { KubeObject } from "../../../shared/k8s/mod.ts";
import { type KubeClient, UnreachableError } from "../../../shared/kube/mod.ts";
import type { DiscoveryOptions, Found } from "../inspect/mod.ts";
import { counted } from "../terminal/mod.ts";

/** Runs a search of all kinds, and warns of those that it could not look at. */
export async function search(
  cluster: KubeClient,
  find: (options: DiscoveryOptions) => Promise<Found>,
  warn: (line: string) => void,
): Promise<KubeObject[]> {
  const onFailure = (what: string, error: unknown): void => {
    if (error instanceof UnreachableError) throw error;
    warn(`Not looking at ${what} in ${cluster.name}: ${messageOf(error)}`);
  };
  const { objects, forbidden } = await find({ onFailure });
  if (forbidden > 0) {
    const kinds = counted(forbidden, "kind");
    warn(`These credentials may not list ${kinds} in ${cluster.name}, which only a sync or your own function writes.`);
  }
  return objects;
}
