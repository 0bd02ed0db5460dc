import { isAmong, type Kind } from "../../shared/k8s/mod.ts";
import type { MemoryCluster } from "../../shared/testing/memory/mod.ts";
import type { Timeline } from "./timeline.ts";

/** Calls `step` a while after any object of these kinds has changed. Its own writes bring the next step. */
export function controlLoop(timeline: Timeline, cluster: MemoryCluster, kinds: Kind[], step: () => void): void {
  let isDue = false;
  cluster.onChange((_change, object) => {
    if (isDue || !isAmong(kinds, object)) return;
    isDue = true;
    timeline.after(timeline.random.duration(2, 256), () => {
      isDue = false;
      step();
    });
  });
}
