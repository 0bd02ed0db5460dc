import { spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { linkedAbort, pause } from "../../../shared/async/mod.ts";
import { remark } from "../terminal/mod.ts";

const POLL_MS = 200;

/**
 * Runs this program with `args`, and again whenever the module or a file that it imports is saved. Each run is a
 * process of its own, so that it starts clean, and so that a handler that never ends can be stopped.
 */
export async function rerunOnSave(module: string, args: string[], signal: AbortSignal): Promise<void> {
  let files = [module];
  while (!signal.aborted) {
    files = await sourcesOf(module).catch(() => files);
    const saved = stampOf(files);
    const life = linkedAbort(signal);
    const run = spawn(process.execPath, [process.argv[1] ?? "", ...args], { stdio: ["ignore", "inherit", "inherit"] });
    const ended = once(run, "close").then(() => life.signal.aborted || remark(`watching ${module} for changes`));
    // Polling sees through the renames by which editors save.
    while (!signal.aborted && stampOf(files) === saved) await pause(POLL_MS, signal);
    life.abort();
    run.kill("SIGKILL");
    await ended;
    if (!signal.aborted) remark("");
  }
}

async function sourcesOf(module: string): Promise<string[]> {
  const esbuild = await import("esbuild");
  const folder = dirname(module);
  const { metafile } = await esbuild.build({
    absWorkingDir: folder,
    entryPoints: [module],
    bundle: true,
    packages: "external",
    format: "esm",
    metafile: true,
    write: false,
    logLevel: "silent",
  });
  return Object.keys(metafile.inputs).map((input) => resolve(folder, input));
}

function stampOf(files: string[]): string {
  return files.map((file) => statSync(file, { throwIfNoEntry: false })?.ctimeMs).join();
}
