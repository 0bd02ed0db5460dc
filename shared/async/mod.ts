export { backOff } from "./back-off.ts";
export { inStep } from "./in-step.ts";
export { Notifier } from "./notifier.ts";
export { linkedAbort, pause, untilAborted } from "./signals.ts";
export { Supervisor, type Task } from "./supervisor.ts";
