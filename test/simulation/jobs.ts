// Spreads a search over processes. Each plays one batch of seeds at a time, and is then given the next.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import type { Guard } from "./guards.ts";
import { type Failure, search } from "./search.ts";

export interface Batch {
  first: number;
  count: number;
  without?: Guard;
}

interface Answer {
  failure?: Failure;
}

export const JOB_FLAG = "--as-job";
const BATCH_SIZE = 100;
/** Nearly all that a schedule allocates dies with it, and the other cores are busy with other jobs. */
const NODE_FLAGS = [
  "--min-semi-space-size=32",
  "--max-semi-space-size=32",
  "--single-threaded-gc",
  "--stack-trace-limit=0",
];

/** The failure with the lowest seed, however many jobs there are. */
export async function searchInJobs(
  all: Batch,
  jobs: number,
  onProgress: (done: number) => void,
): Promise<Failure | undefined> {
  if (all.count <= BATCH_SIZE) return search(all.first, all.count, all.without);
  const end = all.first + all.count;
  const failures: Failure[] = [];
  let next = all.first;
  let done = 0;

  const runJob = async (): Promise<void> => {
    const job = fork(process.argv[1] as string, [JOB_FLAG], { execArgv: [...process.execArgv, ...NODE_FLAGS] });
    while (next < end && failures.length === 0) {
      const batch = { first: next, count: Math.min(BATCH_SIZE, end - next), without: all.without };
      next += batch.count;
      const { failure } = await ask(job, batch);
      if (failure) failures.push(failure);
      done += batch.count;
      onProgress(done);
    }
    job.disconnect();
    await once(job, "exit");
  };
  await Promise.all(Array.from({ length: Math.min(jobs, Math.ceil(all.count / BATCH_SIZE)) }, runJob));
  return failures.toSorted((one, other) => one.seed - other.seed)[0];
}

/** A job's side. The process ends when the one that started it disconnects, or is gone. */
export function serveBatches(): void {
  process.on("disconnect", () => process.exit());
  process.on("message", async ({ first, count, without }: Batch) => {
    const answer: Answer = { failure: await search(first, count, without) };
    process.send?.(answer);
  });
}

function ask(job: ChildProcess, batch: Batch): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const onExit = (): void => {
      reject(
        new Error(`a job has died; repeat it with: npm run simulate -- --seed ${batch.first} --count ${batch.count}`),
      );
    };
    job.once("exit", onExit);
    job.once("message", (answer: Answer) => {
      job.off("exit", onExit);
      resolve(answer);
    });
    job.send(batch);
  });
}
