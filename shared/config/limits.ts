import { FILE_LIMITS } from "../k8s/bounded-yaml.ts";
import type { Problem } from "./problem.ts";
import { listAt, valueAt } from "./value-at.ts";

/**
 * Every link gets a copy of `linkDefaults`, so a small file can expand to a huge config, as it can with YAML aliases.
 */
export function oversizedDefaults(written: unknown): Problem | undefined {
  const copies = listAt(written, "links").length;
  const defaults = valueAt(written, "linkDefaults") ?? {};
  const problem = (limit: string): Problem => ({
    path: ["linkDefaults"],
    message: `more than ${limit}, when written out for each of the ${copies} links; split the config`,
  });
  const { values, characters } = FILE_LIMITS;
  if (copies * countValues(defaults) > values) return problem(`${values} values`);
  if (copies * JSON.stringify(defaults).length > characters) return problem(`${characters} characters`);
  return undefined;
}

function countValues(value: unknown): number {
  if (typeof value !== "object" || value === null) return 1;
  return Object.values(value).reduce((sum: number, child) => sum + countValues(child), 1);
}
