// A cluster and a lane's state that live in memory: what a test, a replay or a simulation fills an `Environment` with.
export { type ChangeListener, MemoryCluster, type MemoryClusterOptions } from "./memory-cluster.ts";
export { MemorySite } from "./memory-site.ts";
export { MemoryState } from "./memory-state.ts";
export { mergeJson, patched } from "./patched.ts";
export { filterFor } from "./query.ts";
