import { styleText } from "node:util";
import { pino } from "pino";
import { type Logger, UsageError } from "../../shared/diagnostics/mod.ts";
import { printable } from "./printable.ts";

const COLOURS = { debug: "gray", info: "green", warn: "yellow", error: "red" } as const;

/** Logs to standard error: lines for people on a terminal, and JSON anywhere else. */
export function createLogger(level = process.env.PODFERRY_LOG_LEVEL || "info"): Logger {
  if (!Object.hasOwn(COLOURS, level)) {
    throw new UsageError(`the log level is "${level}", and must be one of ${Object.keys(COLOURS).join(", ")}`);
  }
  const write = (line: string): void => {
    process.stderr.write(process.stderr.isTTY ? forPeople(line) : line);
  };
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime, formatters }, { write });
}

function forPeople(line: string): string {
  const { time, level, msg, ...fields } = JSON.parse(line);
  const paint = (colour: (typeof COLOURS)[keyof typeof COLOURS], text: string): string =>
    process.stderr.hasColors() ? styleText(colour, text) : text;
  const details = Object.entries(fields).map(
    ([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  const clock = new Date(time).toTimeString().slice(0, 8);
  const label = paint(COLOURS[level as keyof typeof COLOURS], level.padEnd(5));
  return `${paint("gray", clock)} ${label} ${printable(msg ?? "")} ${paint("gray", printable(details.join(" ")))}\n`;
}
