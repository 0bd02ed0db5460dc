import type { Path } from "../model/json-tree.ts";

/** One thing that is wrong with a config. */
export interface Problem {
  path: Path;
  message: string;
}
