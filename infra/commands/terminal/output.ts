import { once } from "node:events";
import { UsageError } from "../../../shared/diagnostics/mod.ts";
import { unknownWord } from "../../../shared/diagnostics/spelling.ts";
import { printable } from "../../up/printable.ts";

/** Writes results, and waits for a slow reader, so that no backlog builds up in memory. */
export async function print(...lines: string[]): Promise<void> {
  if (lines.length > 0 && !process.stdout.write(`${lines.join("\n")}\n`)) await once(process.stdout, "drain");
}

/** Writes a line to standard error, so that it stays out of the results. */
export function remark(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** `JSON.stringify` leaves some control characters as they are. Their escapes mean the same to a parser. */
export function jsonLine(value: unknown): string {
  return printable(JSON.stringify(value));
}

export function jsonLines(value: unknown): string[] {
  return JSON.stringify(value, undefined, 2).split("\n").map(printable);
}

/** The `--output` option. The first format is the default. */
export function outputOption<const Format extends string>(...formats: [Format, ...Format[]]) {
  const help = `${formats[0]} (the default), or ${formats.slice(1).join(" or ")}`;
  return {
    option: { type: "string", short: "o", value: "FORMAT", help } as const,
    read(given: string = formats[0]): Format {
      const format = formats.find((each) => each === given);
      if (!format) throw new UsageError(`--output: ${unknownWord("format", given, formats)}`);
      return format;
    },
  };
}
