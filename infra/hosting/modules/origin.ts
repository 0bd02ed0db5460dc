import type { SourceMap } from "node:module";
import { resolve } from "node:path";
import { isInModule } from "./module-scope.ts";

const FRAME = /podferry-module:([0-9a-f]+):(\d+):(\d+)/g;

/** By a module's version. */
export const sourceMaps = new Map<string, { folder: string; map: SourceMap }>();

/** The `file:line` in an imported module from which an error came, if its stack shows one. */
export function originOf(error: unknown): string | undefined {
  for (const [, version = "", line, column] of String((error as Error | undefined)?.stack).matchAll(FRAME)) {
    const compiled = sourceMaps.get(version);
    const entry = compiled?.map.findEntry(Number(line) - 1, Number(column) - 1);
    if (compiled && entry && "originalSource" in entry) {
      return `${resolve(compiled.folder, entry.originalSource)}:${entry.originalLine + 1}`;
    }
  }
  return undefined;
}

/** For an error that nothing has caught. Node keeps no scope for one from `queueMicrotask`, so its stack counts too. */
export function blameModule(error: unknown): { at?: string } | undefined {
  const at = originOf(error);
  return at || isInModule() ? { at } : undefined;
}
