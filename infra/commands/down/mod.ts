// Finds and removes what podferry made for a link, by its labels alone.
export { hostRemnants } from "./host-remnants.ts";
export { needsWrite, type Remnant, remove } from "./remnant.ts";
export { tenantRemnants } from "./tenant-remnants.ts";
