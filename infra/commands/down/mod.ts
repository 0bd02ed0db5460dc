// Finds and removes what podferry made for a link, in its clusters by its labels alone.
export { clearStreams } from "./clear-streams.ts";
export { planHost } from "./plan-host.ts";
export { needsWrite, type PlanItem, remove } from "./plan-item.ts";
export { planTenant } from "./plan-tenant.ts";
export { connectToServed } from "./served-tenant.ts";
export { type DownOptions, type LinkClusters, takeDown } from "./take-down.ts";
export { takeDownAll, takeDownRefused } from "./take-down-all.ts";
