// What podferry tells people: logs, and errors that name their fix.
export * from "./errors.ts";
export * from "./logger.ts";
