export { gatherStatus } from "./gather.ts";
export { linkState } from "./link-state.ts";
export { oneSidedSections } from "./one-sided-sections.ts";
export { renderStatus } from "./render.ts";
export type { Status } from "./status.ts";
