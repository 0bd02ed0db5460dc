import { randomBytes } from "node:crypto";
import { accessSync, constants, lstatSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { messageOf } from "../diagnostics/mod.ts";

/** The size of `sun_path`, less its final zero. Node cuts a longer path short without a word. */
const MAX_PATH_BYTES = process.platform === "linux" ? 107 : 103;

/** A new name in the socket's folder, under which the socket is bound before it gets its own. */
export function temporaryPathFor(path: string): string {
  return join(dirname(path), `.${randomBytes(3).toString("hex")}`);
}

/** Why no socket can be made at this path, with the fix. A socket that is there already is no problem. */
export function socketPathProblem(path: string): string | undefined {
  const bytes = Math.max(Buffer.byteLength(path), Buffer.byteLength(temporaryPathFor(path)));
  if (bytes > MAX_PATH_BYTES) {
    return `${path} is too long: it takes ${bytes} bytes, and a Unix socket's path may have ${MAX_PATH_BYTES}. Choose a shorter one`;
  }
  const folder = dirname(path);
  try {
    const found = statSync(folder, { throwIfNoEntry: false });
    if (!found?.isDirectory()) return `there is no folder ${folder}. Create it, or choose another path`;
    accessSync(folder, constants.W_OK | constants.X_OK);
    const file = lstatSync(path, { throwIfNoEntry: false });
    return file && !file.isSocket() ? `${path} exists and is no socket. Remove it, or choose another path` : undefined;
  } catch (error) {
    return `podferry cannot write to ${folder} (${messageOf(error)}). Choose a folder that its user owns`;
  }
}
