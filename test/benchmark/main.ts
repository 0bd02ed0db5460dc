// `npm run bench [SCENARIO...]`: measures the built program against real API servers. docs/performance.md has the method.
import { messageOf } from "../../shared/diagnostics/mod.ts";
import { unknownWord } from "../../shared/diagnostics/spelling.ts";
import { runFloor } from "./floor.ts";
import { type Row, SCENARIOS } from "./scenarios.ts";

function table(rows: Row[]): string {
  const all: Row[] = [["figure", "measured", "target"], ...rows];
  const width = (column: 0 | 1): number => Math.max(...all.map((row) => row[column].length)) + 2;
  return all
    .map(([figure, value, target = ""]) => `${figure.padEnd(width(0))}${value.padEnd(width(1))}${target}`.trimEnd())
    .join("\n");
}

async function main(args: string[]): Promise<void> {
  if (args[0] === "--as-floor") return runFloor(args[1] ?? "", args[2] ?? "");
  const known = Object.keys(SCENARIOS);
  const wrong = args.find((name) => !known.includes(name));
  if (wrong) throw new Error(unknownWord("scenario", wrong, known));
  for (const [name, run] of Object.entries(SCENARIOS)) {
    if (args.length > 0 && !args.includes(name)) continue;
    console.error(`Measuring ${name}…`);
    console.log(`\n${table(await run())}\n`);
  }
}

try {
  await main(process.argv.slice(2));
  process.exit(0);
} catch (error) {
  console.error(`bench: ${messageOf(error)}`);
  process.exit(1);
}
