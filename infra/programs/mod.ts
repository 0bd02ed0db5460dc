// Finds or installs the programs that podferry runs, such as nats-server and etcd, and runs them as child processes.

export type { ProgramName } from "./catalog.ts";
export { type Child, type ChildOptions, describeExit, type Exit, startChild } from "./child.ts";
export { unpackDebs } from "./debian-packages.ts";
export { findInRelease, findProgram } from "./find-program.ts";
export { freePort } from "./free-port.ts";
export { onPath } from "./on-path.ts";
export { lastLines, runToEnd } from "./run-to-end.ts";
export { asScratch, type ScratchFolder, scratchFolder } from "./scratch-folder.ts";
