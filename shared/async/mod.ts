export { backOff } from "./back-off.ts";
export { inStep } from "./in-step.ts";
export { Pulse } from "./pulse.ts";
export { linkedAbort, pause, untilAborted } from "./signals.ts";
export { Supervisor, type Task } from "./supervisor.ts";
