// Waits, retries and long-running tasks, all of which end with a signal.

export { backOff } from "./back-off.ts";
export { inStep } from "./in-step.ts";
export { Notifier } from "./notifier.ts";
export { linkedAbort, onAbort, pause, untilAborted } from "./signals.ts";
export { Supervisor, type Task } from "./supervisor.ts";
