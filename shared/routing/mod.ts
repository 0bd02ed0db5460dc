// One table: where an object goes, what it wakes, and what a peer may read. Nothing here opens a connection.
export * from "./authoriser.ts";
export * from "./indexes.ts";
export * from "./instances.ts";
export * from "./live-reads.ts";
export * from "./named-function.ts";
export * from "./priorities.ts";
export * from "./router.ts";
export * from "./table.ts";
export * from "./triggers.ts";
export * from "./watches.ts";
