import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export interface ScratchFolder {
  path: string;
  remove(): Promise<void>;
}

// The sweeper exits without removing anything if it reads a line. If the pipe closes without one, its owner has died.
// The owner's children die then too and may still be writing, so the folder is removed twice.
const SWEEPER = `read _ || { rm -rf -- "$1"; sleep 1; rm -rf -- "$1"; }`;

/** A new private folder that goes with `remove()`, or else when this process ends, however it ends. */
export function scratchFolder(prefix: string, parent = tmpdir()): ScratchFolder {
  mkdirSync(parent, { recursive: true });
  return asScratch(mkdtempSync(join(resolve(parent), prefix)));
}

/** Like `scratchFolder`, for a folder at a given path. It need not exist yet. */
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
