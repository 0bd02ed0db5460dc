import type { Config } from "../../../shared/config/mod.ts";
import { matchesAnyPattern } from "../../../shared/policy/mod.ts";
import { type Finding, warning } from "./finding.ts";

/** Warns of each pattern in `functions[].links` that matches no link, since nothing else would tell of a misspelt one. */
export function linkPatterns({ functions, links }: Config): Finding[] {
  const names = links.map(({ name }) => name);
  const fix = `correct it or take it out; the links are ${names.join(", ") || "none"}`;
  return functions.flatMap(({ name, links: patterns = [] }) =>
    patterns
      .filter((pattern) => !names.some((link) => matchesAnyPattern([pattern], link)))
      .map((pattern) => warning(`"${pattern}" in the links of the function ${name} matches no link`, fix)),
  );
}
