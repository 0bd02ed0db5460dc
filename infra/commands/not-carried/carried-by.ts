import { BUDGET, ENDPOINT_SLICE } from "../../../shared/k8s/mod.ts";
import { agreedLink } from "../../../shared/link/mod.ts";
import { type LinkConfig, mayExpose, mayRoute } from "../../../shared/policy/mod.ts";
import { announces, type Heartbeats } from "../inspect/mod.ts";
import type { Subject } from "./subject.ts";

export interface Carried extends Pick<Subject, "link" | "isRouted"> {
  /** Whether it is known what the host offers under `expose`. */
  knowsOffers: boolean;
}

/**
 * What a link carries, by its tenant's config and by what the running sites announce. Unless that config is the host's
 * too, it may leave the routed ranges and the offers to the host.
 */
export function carriedBy(config: LinkConfig, { tenant, host }: Heartbeats, isHostsToo: boolean): Carried {
  const mayBeRouted = isHostsToo ? Boolean(config.network?.routed?.length) : mayRoute(config);
  if (!tenant?.terms || !host) {
    const takesAllOffers = mayExpose(config, "ingressClass") && !config.expose?.ingressClass;
    return { link: config, isRouted: mayBeRouted, knowsOffers: isHostsToo || !takesAllOffers };
  }
  const agreed = agreedLink(config, { tenant, host });
  const expose = agreed.expose && { ...agreed.expose };
  for (const key of ["ingressClass", "gateways", "loadBalancers"] as const) {
    if (!mayExpose(config, key)) delete expose?.[key];
  }
  const pods = { ...agreed.pods, budgets: announces(host, BUDGET) ? agreed.pods.budgets : undefined };
  return {
    link: { ...agreed, expose, pods },
    isRouted: mayBeRouted && announces(host, ENDPOINT_SLICE),
    knowsOffers: true,
  };
}
