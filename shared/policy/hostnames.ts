// A hostname belongs to a tenant by the host's config. A pattern is a name, or `*.` and a name: `*` is one or more labels.
import { isDnsSubdomain } from "../k8s/mod.ts";

const WILDCARD = "*.";

export function checkHostnamePattern(pattern: string): string {
  if (isHostnamePattern(pattern)) return pattern;
  throw new Error(
    `${JSON.stringify(pattern)} is not a hostname pattern: expected a lower-case name, which may begin with "*."`,
  );
}

/** Whether all that a name stands for is within the patterns. The name may begin with `*.` itself. */
export function isHostnameWithin(patterns: string[], name: string): boolean {
  const covers = (pattern: string): boolean =>
    pattern.startsWith(WILDCARD) ? name.endsWith(pattern.slice(1)) : name === pattern;
  return isHostnamePattern(name) && patterns.some(covers);
}

export function hostnamePatternsOverlap(one: string, other: string): boolean {
  return isHostnameWithin([one], other) || isHostnameWithin([other], one);
}

function isHostnamePattern(text: string): boolean {
  return isDnsSubdomain(text.startsWith(WILDCARD) ? text.slice(WILDCARD.length) : text);
}
