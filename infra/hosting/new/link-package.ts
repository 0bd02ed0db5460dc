import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** Where podferry is not installed for a folder, links this very one there, as `npm link` would. Says if it did. */
export function linkPackage(folder: string): boolean {
  for (let at = folder; ; at = dirname(at)) {
    if (existsSync(join(at, "node_modules/podferry/package.json"))) return false;
    if (at === dirname(at)) break;
  }
  const program = fileURLToPath(import.meta.url);
  mkdirSync(join(folder, "node_modules/.bin"), { recursive: true });
  for (const [name, target] of Object.entries({ podferry: join(program, "../.."), ".bin/podferry": program })) {
    // A link to a podferry that has since been removed may be in the way.
    rmSync(join(folder, "node_modules", name), { force: true });
    symlinkSync(target, join(folder, "node_modules", name));
  }
  return true;
}
