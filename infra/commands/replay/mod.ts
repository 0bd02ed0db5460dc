// Runs a function over past events: dry, in an environment made of the recording, or live, against the present.
export { replay } from "./replay.ts";
export { rerunOnSave } from "./watch.ts";
