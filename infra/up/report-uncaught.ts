import process from "node:process";
import { inspect } from "node:util";
import type { Logger } from "../../shared/diagnostics/mod.ts";
import { TIMERS } from "../../shared/policy/mod.ts";

/** Says that an error is a function's, with its `file:line` where that is known. Otherwise it is podferry's own. */
export type Blame = (error: unknown) => { at?: string } | undefined;

/**
 * Sends what Node would print by itself to the log. A function may leave a promise unawaited, or throw in a timer:
 * that is logged, at most once a second, and the process goes on. An error of podferry's own ends it.
 */
export function reportUncaught(log: Logger, blame: Blame): void {
  let quietUntil = 0;
  const report = (error: unknown): void => {
    const origin = blame(error);
    if (!origin) {
      log.error(
        { stack: (error as Error | undefined)?.stack },
        `podferry ends on an error of its own: ${describe(error)}`,
      );
      process.exit(1);
    }
    if (performance.now() < quietUntil) return;
    quietUntil = performance.now() + TIMERS.repeatedUncaughtMs;
    log.error(origin, `an error escaped from a function (is an await missing?): ${describe(error)}`);
  };
  process.on("unhandledRejection", report).on("uncaughtException", report);
  process.removeAllListeners("warning").on("warning", ({ name, message }) => log.warn(`${name}: ${message}`));
}

/** Anything can be thrown, and not all of it converts to a string. */
function describe(error: unknown): string {
  if (error instanceof Error) return error.message;
  return typeof error === "string" ? error : inspect(error);
}
