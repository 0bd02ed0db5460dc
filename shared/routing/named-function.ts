import type { Side } from "../protocol/mod.ts";
import type { SyncFunction } from "../sdk/mod.ts";

/** A function, with how it is run. */
export interface NamedFunction {
  name: string;
  definition: SyncFunction;
  /** A new version wakes every key. */
  version: string;
  timeoutMs: number;
  /** The most keys that one process handles at once, for each link. */
  concurrency: number;
}

export const FUNCTION_DEFAULTS = { timeoutMs: 60_000, concurrency: 32 } as const;

/** A function runs where it writes, so that it needs only that cluster's credentials. */
export function sideOf({ writes, on }: SyncFunction): Side {
  return writes ?? on[0]?.side ?? "tenant";
}

export function runsPerLink(definition: SyncFunction): boolean {
  return definition.perLink === true || definition.on.some(({ side }) => side !== sideOf(definition));
}
