import { LinkMonitor, type LinkState } from "../../../shared/link/monitor.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import type { Side } from "../../../shared/protocol/mod.ts";
import type { Site } from "../../../shared/site/site.ts";

/** As often as `up` looks. */
const FRESH_MS = 1500;

/** Tells a link's state when asked. Nothing polls, because a platform gives a function no CPU between calls. */
export function linkStateOnDemand(site: Site, link: LinkConfig, side: Side): () => Promise<LinkState> {
  const monitor = new LinkMonitor(site, link, side);
  let looking: Promise<void> | undefined;
  let freshUntil = 0;
  const look = async (): Promise<void> => {
    site.probe.clusterId = await site.currentId();
    await monitor.refresh();
    freshUntil = monitor.state.is === "open" ? performance.now() + FRESH_MS : 0;
  };
  return async () => {
    if (performance.now() >= freshUntil) {
      looking ??= look().finally(() => {
        looking = undefined;
      });
      await looking;
    }
    return monitor.state;
  };
}
