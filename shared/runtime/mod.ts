// Runs a function: it turns events into calls, gives each call its context, and retries.
export { NotListed } from "./context/call.ts";
export { inTenantNames } from "./context/in-tenant-names.ts";
export { invoke } from "./dispatch.ts";
export type { Cluster, Environment, LiveReads, Peer, Query } from "./environment.ts";
export { type CallListener, Worker } from "./worker.ts";
