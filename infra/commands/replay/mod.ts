// Runs a function over past events: dry, on clusters in memory that follow the recording, or live, on the real ones.
export { replay } from "./replay.ts";
export { rerunOnSave } from "./watch.ts";
