import { messageOf, UsageError } from "../../shared/diagnostics/mod.ts";
import { shortenTimers } from "../../shared/policy/timers.ts";

/** For tests: `$PODFERRY_TEST_TIMERS` is a JSON object of the timers to shorten. */
export function shortenTimersBy({ PODFERRY_TEST_TIMERS: text }: NodeJS.ProcessEnv): void {
  if (!text) return;
  try {
    shortenTimers(parseObject(text));
  } catch (error) {
    throw new UsageError(`$PODFERRY_TEST_TIMERS: ${messageOf(error)}`);
  }
}

function parseObject(text: string): object {
  const problem = new Error(`it must be a JSON object such as {"heartbeatMs":500}, and is ${text}`);
  if (!text.trimStart().startsWith("{")) throw problem;
  try {
    return JSON.parse(text);
  } catch {
    throw problem;
  }
}
