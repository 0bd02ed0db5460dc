import { basename } from "node:path";
import { type ChildOptions, describeExit, startChild } from "./child.ts";

/** Runs a program and returns all that it printed. A failure's message quotes the last lines of that. */
export async function runToEnd(
  command: string,
  args: string[],
  { signal, ...options }: Pick<ChildOptions, "env" | "cwd"> & { signal?: AbortSignal } = {},
): Promise<string> {
  signal?.throwIfAborted();
  let output = "";
  const onOutput = (text: string): void => {
    output += text;
  };
  const child = startChild(command, args, { ...options, onOutput });
  const kill = () => child.signal("SIGKILL");
  signal?.addEventListener("abort", kill);
  const exit = await child.exited;
  signal?.removeEventListener("abort", kill);
  signal?.throwIfAborted();
  if (exit.code !== 0) throw new Error(`${basename(command)} ${describeExit(exit)}:\n${lastLines(output, 6)}`);
  return output;
}

/** The end of a program's output, indented as a quotation. */
export function lastLines(output: string, count: number): string {
  const lines = output.trimEnd().split("\n").slice(-count);
  return lines.map((line) => `    ${line}`).join("\n");
}
