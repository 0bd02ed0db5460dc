export { type Cluster, type ClusterOptions, SERVICE_ACCOUNT } from "./cluster.ts";
export { deployExample, placements, startDemo } from "./demo.ts";
export { FATE_ANNOTATION, type Fate } from "./fate.ts";
export { Lab } from "./lab.ts";
export type { NodeOptions } from "./node-object.ts";
export { acceptsConnections, type Server } from "./server.ts";
export type { SimulatedNode } from "./simulated-node.ts";
export { placementTable, tour } from "./tour.ts";
export { type Truthy, type WaitOptions, waitFor } from "./wait-for.ts";
