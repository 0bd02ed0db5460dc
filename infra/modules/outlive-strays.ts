import process from "node:process";
import { type Logger, messageOf } from "../../shared/model/mod.ts";

const QUIET_MS = 1000;
let isListening = false;

/**
 * A handler may leave a promise unawaited, or throw in a timer. That is logged, at most once a second, and the
 * process goes on. `originOf` tells where an error came from.
 */
export function outliveStrays(log: Logger, originOf?: (error: unknown) => string | undefined): void {
  if (isListening) return;
  isListening = true;
  let quietUntil = 0;
  const report = (error: unknown): void => {
    if (performance.now() < quietUntil) return;
    quietUntil = performance.now() + QUIET_MS;
    const at = originOf?.(error);
    log.error({ at }, `an error escaped from a function (is an await missing?): ${messageOf(error)}`);
  };
  process.on("unhandledRejection", report).on("uncaughtException", report);
}
