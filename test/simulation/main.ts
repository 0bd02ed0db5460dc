// npm run simulate -- [--seed FIRST] [--count N] [--without GUARD]
import { parseArgs } from "node:util";
import { messageOf } from "../../shared/diagnostics/mod.ts";
import { type Guard, WITHOUT } from "./guards.ts";
import { explain, search } from "./search.ts";

const CHUNK = 1000;

function readFlags(): { first: number; count: number; without?: Guard } {
  const text = { type: "string" } as const;
  const { values } = parseArgs({ options: { seed: text, count: text, without: text } });
  const { seed = "1", count = "100000", without } = values;
  if (!/^\d+$/.test(seed) || !/^\d+$/.test(count)) throw new Error("--seed and --count take whole numbers");
  if (without !== undefined && !Object.hasOwn(WITHOUT, without)) {
    throw new Error(`--without takes one of: ${Object.keys(WITHOUT).join(", ")}`);
  }
  return { first: Number(seed), count: Number(count), without: without as Guard | undefined };
}

async function main({ first, count, without }: ReturnType<typeof readFlags>): Promise<number> {
  for (let done = 0; done < count; done += CHUNK) {
    if (done > 0) console.error(`${done} of ${count} schedules, ${Math.round(process.uptime())} s`);
    const failure = await search(first + done, Math.min(CHUNK, count - done), without);
    if (!failure) continue;
    console.log(await explain(failure));
    return 1;
  }
  console.log(`${count} schedules from seed ${first} keep every invariant.`);
  return 0;
}

let flags: ReturnType<typeof readFlags>;
try {
  flags = readFlags();
} catch (error) {
  console.error(messageOf(error));
  process.exit(2);
}
process.exit(await main(flags));
