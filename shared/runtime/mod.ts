// Runs functions: it finds their posts, feeds them events, gives them their context, and retries them.
export { awaitBus } from "./await-bus.ts";
export { bridgePlan } from "./bridge-plan.ts";
export type { ConfigFaults } from "./config-faults.ts";
export { NotListed } from "./context/call.ts";
export { homeOf, inTenantNames } from "./context/in-tenant-names.ts";
export { invoke } from "./context/invoke.ts";
export type { Cluster, LiveReads, Peer, Query, World } from "./context/world.ts";
export { type Deployment, FUNCTION_DEFAULTS, type NamedFunction, runsPerLink, sideOf } from "./deployment.ts";
export { KubeletEndpoint } from "./link/kubelet-endpoint.ts";
export { peerOver } from "./link/peer.ts";
export { agreedLink, type Identity, identityProblem, siteSettings } from "./link/terms.ts";
export { consumersOf, lanesToRead, type Post, postsOf } from "./posts.ts";
export { Runtime } from "./runtime.ts";
export { Site } from "./site.ts";
export { identify, refuseTwoNames, twoNamesProblem } from "./two-names.ts";
export type { CallListener, Worker } from "./worker/worker.ts";
