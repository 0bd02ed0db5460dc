import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import type { Socket } from "node:net";

export interface ChildOptions {
  /** Added to this process's environment; `undefined` removes a variable. */
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** The group to run in. Only root may choose one. */
  gid?: number;
  /** The file to which both standard output and standard error are appended. */
  logFile?: string;
  /** Receives the output as it comes, in pieces that need not be whole lines. Not called when `logFile` is set. */
  onOutput?(text: string, stream: "stdout" | "stderr"): void;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

export interface Child {
  pid: number;
  /** Resolves, and never rejects, when the program has ended and all its output is delivered. */
  exited: Promise<Exit>;
  /** Sends a signal and does not wait: for SIGSTOP and SIGCONT. */
  signal(signal: NodeJS.Signals): void;
  /**
   * Sends the signal (SIGTERM by default) and waits for the program to exit. One that still runs after 10 s is killed.
   */
  stop(signal?: NodeJS.Signals): Promise<Exit>;
}

const KILL_AFTER_MS = 10_000;

// The shell leaves a guard behind and then becomes the program, which so keeps the shell's process ID. The guard
// waits on a pipe that only the parent holds open. The kernel closes it however the parent dies, and the guard then
// kills the program's process group.
const GUARDED = `(trap '' INT TERM HUP; read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-`;

/**
 * Starts a program that cannot outlive this process. It has its own session, so a terminal's Ctrl-C does not reach it.
 */
export function startChild(command: string, args: string[], options: ChildOptions = {}): Child {
  const { env, cwd, gid, logFile, onOutput } = options;
  const output = logFile ? openSync(logFile, "a") : onOutput ? "pipe" : "ignore";
  const child = spawn("/bin/sh", ["-c", GUARDED, "podferry", command, ...args], {
    env: { ...process.env, ...env },
    cwd,
    gid,
    detached: true,
    stdio: ["ignore", output, output, "pipe"],
  });
  if (typeof output === "number") closeSync(output);
  child.on("error", () => {}); // A failed start shows as a missing process ID.
  if (child.pid === undefined) {
    throw new Error(`cannot start ${command}: ${cwd ? `is ${cwd} a folder?` : "the system refuses a new process"}`);
  }

  for (const stream of ["stdout", "stderr"] as const) {
    child[stream]?.setEncoding("utf8").on("data", (text: string) => onOutput?.(text, stream));
  }
  const lifeline = child.stdio[3] as Socket;
  lifeline.on("error", () => {});
  child.once("exit", () => lifeline.destroy());
  const exited = new Promise<Exit>((resolve) => child.once("close", (code, signal) => resolve({ code, signal })));

  return {
    pid: child.pid,
    exited,
    signal(signal) {
      child.kill(signal);
    },
    stop(signal = "SIGTERM") {
      child.kill(signal);
      child.kill("SIGCONT"); // A paused program handles no signal.
      const timer = setTimeout(() => child.kill("SIGKILL"), KILL_AFTER_MS);
      return exited.finally(() => clearTimeout(timer));
    },
  };
}

/** How a program ended, to follow its name in a sentence. */
export function describeExit({ code, signal }: Exit): string {
  return signal ? `was ended by ${signal}` : `exited with status ${code}`;
}
