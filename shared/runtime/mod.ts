// Runs a function: it turns events into calls, gives each call its context, and retries.
export type { Ack } from "./ack.ts";
export { NotListed } from "./context/call.ts";
export { inTenantNames } from "./context/in-tenant-names.ts";
export { eventFor, isAwaitedObject, type ReconcileRequest, reconcile, requestsFor } from "./dispatch.ts";
export type { Cluster, Environment, Peer } from "./environment.ts";
export { type CallListener, Worker } from "./worker.ts";
