import { readFileSync } from "node:fs";
import { inStep, Notifier } from "../../shared/async/mod.ts";
import { TIMERS } from "../../shared/policy/mod.ts";

/**
 * Calls `reload` on SIGHUP and when the file's contents change, until the signal aborts. It polls, because a
 * mounted ConfigMap changes by a swap of links that file watchers miss.
 */
export async function followConfig(
  file: string | undefined,
  reload: () => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const hangUps = new Notifier();
  let asked = false;
  const onHangUp = (): void => {
    asked = true;
    hangUps.send();
  };
  process.on("SIGHUP", onHangUp);
  let loaded = contentsOf(file);
  let last = loaded;
  while (!signal.aborted) {
    if (!asked) await hangUps.wait(last === loaded ? inStep(TIMERS.configPollMs) : TIMERS.configPollMs / 5, signal);
    const now = contentsOf(file);
    // A half-written file may parse, with only half its links, so it is loaded once it has stopped changing.
    if (!signal.aborted && (asked || (now !== loaded && now === last))) {
      asked = false;
      loaded = now;
      await reload();
    }
    last = now;
  }
  process.off("SIGHUP", onHangUp);
}

function contentsOf(file: string | undefined): string | undefined {
  try {
    return file && readFileSync(file, "latin1");
  } catch {
    return undefined;
  }
}
