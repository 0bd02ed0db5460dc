// `podferry trace`: a pod's or a workload's timeline from the history, and its present state in both clusters.

export { renderTrace } from "./render.ts";
export { renderWorkload } from "./render-workload.ts";
export { parseTarget } from "./target.ts";
export { traceTarget } from "./trace-target.ts";
