import { UsageError } from "../diagnostics/mod.ts";
import type { KubeClient } from "../kube/mod.ts";
import { TIMERS } from "../policy/mod.ts";

export function twoNamesProblem(one: string, other: string): string {
  return `"${one}" and "${other}" are two names for the same cluster: correct a context, or use one name in all links`;
}

/** Each cluster's ID, where it answers at once. */
export function identify(clients: Iterable<KubeClient>): Promise<{ name: string; id?: string }[]> {
  const signal = AbortSignal.timeout(TIMERS.twoNamesPatienceMs);
  return Promise.all(
    [...clients].map(async (client) => ({ name: client.name, id: await client.id(signal).catch(() => undefined) })),
  );
}

/** Refuses two names for one cluster, among those that answer at once. The others are checked when they do. */
export async function refuseTwoNames(clients: Iterable<KubeClient>): Promise<void> {
  const clusters = await identify(clients);
  for (const cluster of clusters) {
    const first = clusters.find(({ id }) => id !== undefined && id === cluster.id);
    if (first && first !== cluster) throw new UsageError(twoNamesProblem(first.name, cluster.name));
  }
}
