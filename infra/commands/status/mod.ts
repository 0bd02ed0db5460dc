export { gatherStatus } from "./gather.ts";
export { linkState } from "./link-state.ts";
export { renderStatus } from "./render.ts";
export type { Status } from "./status.ts";
