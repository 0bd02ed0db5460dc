// A bridge lists, watches, trims, addresses and publishes. It writes to no cluster.
export { LeaderElection } from "./leader-election.ts";
export { Probe } from "./probe.ts";
