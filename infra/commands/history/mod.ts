// Reads what NATS has kept, for `events`, `trace` and `replay`.
export { FILTER_OPTIONS, filterFrom } from "./filter.ts";
export { History } from "./history.ts";
export { isClusterWide, objectKey, Repeats } from "./repeats.ts";
export { explained, podDisruption, podProblem, podState, summaryOf } from "./summary.ts";
export { PERIOD_OPTIONS, type Period, periodFrom } from "./time-flag.ts";
export { withHistoryBus } from "./with-history-bus.ts";
