// A process's wiring: for each cluster that it has credentials for, the bridge, the links and the workers.
export { awaitBus } from "./await-bus.ts";
export type { ConfigFaults } from "./config-faults.ts";
export type { Deployment } from "./deployment.ts";
export { Site } from "./site.ts";
export { Sites } from "./sites.ts";
export { identify, refuseTwoNames, twoNamesProblem } from "./two-names.ts";
