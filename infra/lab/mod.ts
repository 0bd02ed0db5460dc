// Real control planes on this machine, with simulated nodes or a real one, for `podferry lab` and the tests.

export { claimPlacements } from "./claims.ts";
export { type Cluster, type ClusterOptions, SERVICE_ACCOUNT } from "./cluster.ts";
export { type Demo, deployExample, placements, startDemo } from "./demo.ts";
export { FATE_ANNOTATION, type Fate } from "./fate.ts";
export { claimTable, instructions, pageQuotation, placementTable } from "./instructions.ts";
export { Lab } from "./lab.ts";
export type { NodeOptions } from "./node-object.ts";
export { importArgs, LIST_IMAGES } from "./real/containerd.ts";
export { examplePage } from "./real/example-page.ts";
export { IMAGE, type ImageOptions, packImage } from "./real/image.ts";
export { installRealLab } from "./real/install.ts";
export { NODE_ADDRESS } from "./real/network.ts";
export { REAL_DEMO_KEYS, startRealDemo } from "./real/real-demo.ts";
export { currentSandbox, requireSandboxSupport, runInSandbox, type Sandbox } from "./real/sandbox.ts";
export { TENANT_GID } from "./real/tenant-firewall.ts";
export { acceptsConnections, type Server } from "./server.ts";
export type { SimulatedNode } from "./simulated-node.ts";
export type { ClassOptions } from "./storage/class-object.ts";
export type { ProvisionerOptions, SimulatedProvisioner } from "./storage/simulated-provisioner.ts";
export { type Truthy, type WaitOptions, waitFor } from "./wait-for.ts";
