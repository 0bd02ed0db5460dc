import { counted, print, remark } from "../terminal/mod.ts";
import type { Call, CallObserver, Calls } from "./calls.ts";
import { renderWrite, type WriteFormat } from "./render-write.ts";
import type { Write } from "./writes.ts";

const MOST_LISTED = 20;
const PROGRESS_MS = process.stderr.isTTY ? 200 : 5000;
const ERASE_LINE = "\r\x1b[K";

/** Puts a replay's writes on standard output, and its progress, failures and sum on standard error. */
export class Reporter implements CallObserver {
  readonly #format: WriteFormat;
  #failures = 0;
  #progressAt = performance.now();
  #isProgressShown = false;

  constructor(format: WriteFormat) {
    this.#format = format;
  }

  onWrite(write: Write, call: Call): Promise<void> {
    this.#eraseProgress();
    return print(...renderWrite(write, call, this.#format));
  }

  onFailure({ key, event }: Call, message: string): void {
    this.#eraseProgress();
    if (++this.#failures <= MOST_LISTED) remark(`${key} failed on the event of ${event.time}: ${message}`);
  }

  progress(done: number, total: number): void {
    if (performance.now() - this.#progressAt < PROGRESS_MS) return;
    this.#progressAt = performance.now();
    const text = `${Math.min(100, Math.floor((100 * done) / total))}% of ${counted(total, "event")}`;
    this.#isProgressShown = process.stderr.isTTY;
    process.stderr.write(this.#isProgressShown ? `${ERASE_LINE}${text}` : `${text}\n`);
  }

  sumUp(name: string, events: number, { counts, unsettled }: Calls, isApplied: boolean): void {
    this.#eraseProgress();
    for (const { key, why } of [...unsettled.values()].slice(0, MOST_LISTED)) remark(`at the end, ${key} ${why}`);
    if (unsettled.size > MOST_LISTED) remark(`and so do ${unsettled.size - MOST_LISTED} more`);
    const failures = counts.failures > 0 ? `, ${counted(counts.failures, "failure")}` : "";
    const sum = `${counted(events, "event")}, ${counted(counts.calls, "call")}, ${counted(counts.writes, "write")}`;
    const caution = counts.writes > 0 && !isApplied ? ". Nothing was written: --apply does that" : "";
    remark(`${name}: ${sum}${failures}${caution}.`);
  }

  #eraseProgress(): void {
    if (this.#isProgressShown) process.stderr.write(ERASE_LINE);
    this.#isProgressShown = false;
  }
}
