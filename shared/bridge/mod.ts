// A bridge lists, watches, trims, addresses and publishes. It writes to no cluster.
export { Candidate } from "./candidate.ts";
export { type BridgePlan, CORE_KINDS, type Interest, isAmong, type LinkEnd, type Watch, watchesOf } from "./plan.ts";
export { Probe } from "./probe.ts";
export { standIn, trim, whyTooLarge } from "./trim.ts";
