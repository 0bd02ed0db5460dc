// One table: where an object goes, what it wakes, and what a peer may read. All of it is pure.
export * from "./authoriser.ts";
export * from "./derived-kinds.ts";
export * from "./instances.ts";
export * from "./named-function.ts";
export * from "./router.ts";
export * from "./table.ts";
export * from "./watches.ts";
