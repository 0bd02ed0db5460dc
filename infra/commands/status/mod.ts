// `podferry status`: gathers what NATS, the processes and the clusters say, and renders it. status.ts is the result.

export { gatherStatus } from "./gather.ts";
export { hearLink } from "./hear-link.ts";
export { describeState, linkState } from "./link-state.ts";
export { oneSidedSections } from "./one-sided-sections.ts";
export { withoutNats } from "./outages.ts";
export { renderStatus } from "./render.ts";
export type { Status } from "./status.ts";
