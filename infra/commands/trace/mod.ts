export { gatherTraces, type Trace } from "./gather.ts";
export { renderTrace } from "./render.ts";
