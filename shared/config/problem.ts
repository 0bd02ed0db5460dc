import type { Path } from "../k8s/mod.ts";

/** One thing that is wrong with a config. */
export interface Problem {
  path: Path;
  message: string;
}
