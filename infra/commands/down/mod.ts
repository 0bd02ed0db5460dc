// Finds and removes what podferry made for a link, by its labels alone.
export { planHost } from "./plan-host.ts";
export { needsWrite, type PlanItem, remove } from "./plan-item.ts";
export { planTenant } from "./plan-tenant.ts";
