import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export interface ScratchFolder {
  path: string;
  remove(): Promise<void>;
}

// A line on the pipe dismisses the sweeper; the pipe's end without one means that its owner died. The owner's
// children die at that moment too and may still write, hence the second pass.
const SWEEPER = `read _ || { rm -rf -- "$1"; sleep 1; rm -rf -- "$1"; }`;

/** A new private folder that goes with `remove()`, or else when this process ends, however it ends. */
export function scratchFolder(prefix: string, parent = tmpdir()): ScratchFolder {
  mkdirSync(parent, { recursive: true });
  return asScratch(mkdtempSync(join(resolve(parent), prefix)));
}

/** The same for a folder whose place is given. It need not exist yet. */
export function asScratch(path: string): ScratchFolder {
  const sweeper = spawn("/bin/sh", ["-c", SWEEPER, "podferry", path], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // Without a sweeper, `remove()` still works.
  sweeper.on("error", () => {});
  sweeper.stdin.on("error", () => {});
  sweeper.unref();
  return {
    path,
    async remove() {
      await rm(path, { recursive: true, force: true, maxRetries: 3 });
      sweeper.stdin.end("\n");
    },
  };
}
