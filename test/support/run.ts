import { type Child, type ChildOptions, type Exit, startChild } from "../../infra/programs/mod.ts";
import { until } from "./until.ts";

export interface Result extends Exit {
  stdout: string;
  stderr: string;
}

/** A program that a test has started. */
export interface Run extends Child {
  exited: Promise<Result>;
  stop(signal?: NodeJS.Signals): Promise<Result>;
  /** All that it has printed so far, on both streams. */
  output(): string;
  /** Waits until it has printed this. */
  says(expected: string | RegExp, timeoutMs?: number): Promise<void>;
}

export function startRun(command: string, args: string[], options: Pick<ChildOptions, "env" | "cwd">): Run {
  const streams = { stdout: "", stderr: "" };
  let output = "";
  const child = startChild(command, args, {
    ...options,
    onOutput(text, stream) {
      streams[stream] += text;
      output += text;
    },
  });
  let ended = false;
  const exited = child.exited.then((exit) => {
    ended = true;
    return { ...exit, ...streams };
  });
  return {
    ...child,
    exited,
    stop: (signal) => child.stop(signal).then(() => exited),
    output: () => output,
    async says(expected, timeoutMs) {
      const hasSaid = () => (typeof expected === "string" ? output.includes(expected) : expected.test(output));
      await until(`it says ${expected}`, () => ended || hasSaid(), timeoutMs);
      if (!hasSaid()) throw new Error(`it ended without saying ${expected}`);
    },
  };
}
