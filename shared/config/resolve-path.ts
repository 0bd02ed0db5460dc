import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** An absolute path, from one that starts at `folder` or at `~`. */
export function resolvePath(folder: string, path: string): string {
  return /^~($|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : resolve(folder, path);
}
