// npm run simulate -- [--seed FIRST] [--count N] [--jobs N] [--without GUARD]
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { messageOf } from "../../shared/diagnostics/mod.ts";
import { GUARDS, type Guard } from "./guards.ts";
import { type Batch, JOB_FLAG, searchInJobs, serveBatches } from "./jobs.ts";
import { explain } from "./search.ts";

interface Flags extends Batch {
  jobs: number;
}

const PROGRESS_EVERY = 1000;

function readFlags(): Flags {
  const text = { type: "string" } as const;
  const { values } = parseArgs({ options: { seed: text, count: text, jobs: text, without: text } });
  const { seed = "1", count = "100000", jobs = String(availableParallelism()), without } = values;
  if (without !== undefined && !Object.hasOwn(GUARDS, without)) {
    throw new Error(`--without takes one of: ${Object.keys(GUARDS).join(", ")}`);
  }
  return {
    first: wholeNumber("--seed", seed, 0),
    count: wholeNumber("--count", count, 1),
    jobs: wholeNumber("--jobs", jobs, 1),
    without: without as Guard | undefined,
  };
}

function wholeNumber(flag: string, text: string, least: number): number {
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
  throw new Error(`${flag} takes a whole number from ${least}, not "${text}"`);
}

/** Resolves with the exit code. */
async function main(): Promise<number> {
  let flags: Flags;
  try {
    flags = readFlags();
  } catch (error) {
    console.error(messageOf(error));
    return 2;
  }
  const { first, count, jobs } = flags;
  const failure = await searchInJobs(flags, jobs, (done) => {
    if (done % PROGRESS_EVERY === 0) console.error(`${done} of ${count} schedules, ${Math.round(process.uptime())} s`);
  });
  console.log(failure ? await explain(failure) : `${count} schedules from seed ${first} keep every invariant.`);
  return failure ? 1 : 0;
}

if (process.argv.includes(JOB_FLAG)) serveBatches();
else process.exitCode = await main();
