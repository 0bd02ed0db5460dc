import type { Config } from "./config.ts";
import { crossCheck } from "./cross-check.ts";
import { expandLinks, writtenAt } from "./expand-links.ts";
import type { Problem } from "./problem.ts";
import { configSchema } from "./schema/mod.ts";
import { explainIssue, problemsOf } from "./schema-problems.ts";

/** The config that `written` describes, with paths starting at `folder`; or nothing, and the reasons in `problems`. */
export function resolveConfig(written: unknown, folder: string, problems: Problem[]): Config | undefined {
  const expanded = expandLinks(written);
  const { data, error } = configSchema(folder).safeParse(expanded, { error: explainIssue });
  for (const { path, message } of [...problemsOf(error?.issues ?? []), ...crossCheck(expanded, folder)]) {
    problems.push({ path: writtenAt(path, written), message });
  }
  // The trip through JSON drops the keys that were written empty.
  return problems.length === 0 ? JSON.parse(JSON.stringify(data)) : undefined;
}
