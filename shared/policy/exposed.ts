// The rules that Ingresses and routes share.
import { type KubeObject, type Labels, pickEntries } from "../k8s/mod.ts";
import { EXPOSE_REASON, Refusal } from "../protocol/mod.ts";
import { allowText, type FieldRule } from "./allowed-fields.ts";
import { isHostnameWithin } from "./hostnames.ts";
import { CLASS_ANNOTATION } from "./ingresses.ts";
import { matchesAnyPattern } from "./key-patterns.ts";
import type { LinkConfig } from "./link.ts";

const LONGEST_PATH = 1024;

/**
 * The labels and annotations of an Ingress's or a route's copy. No label is carried, since a host's controllers may
 * choose by labels what they serve.
 */
export function exposedMarks(
  { metadata }: KubeObject,
  { expose }: LinkConfig,
): Record<"labels" | "annotations", Labels> {
  const isAllowed = (key: string): boolean => key !== CLASS_ANNOTATION && matchesAnyPattern(expose?.annotations, key);
  return { labels: {}, annotations: pickEntries(metadata.annotations, isAllowed) };
}

/** Why these hostnames are not all the tenant's. With none, an Ingress's rule or a route would take every request. */
export function whyNotTenants(hostnames: (string | undefined)[], link: LinkConfig): Refusal | undefined {
  const patterns = link.expose?.hostnames ?? [];
  const granted = `expose.hostnames on ${link.host} (${patterns.join(", ") || "none"})`;
  if (hostnames.length === 0 || hostnames.some((name) => !name)) {
    return new Refusal(EXPOSE_REASON.hostname, `it would match every host: give it a hostname within ${granted}`);
  }
  const foreign = hostnames.find((name = "") => !isHostnameWithin(patterns, name));
  if (foreign === undefined) return undefined;
  return new Refusal(EXPOSE_REASON.hostname, `the hostname ${JSON.stringify(foreign)} is outside ${granted}`);
}

export const allowPath: FieldRule<string> = allowText(
  (path) => /^\/[\w/.~%@:+,=!&*()-]*$/.test(path) && !/\/\.\.(\/|$)/.test(path),
  'a path that begins with "/", has no "..", and has only letters, digits and /._~%@:+,=!&*()-',
  LONGEST_PATH,
);

/** It has nothing that ends a quoted string or a directive. */
export const allowPattern: FieldRule<string> = allowText(
  (pattern) => /^([\w/.~%@:+,=!&*()[\]|?^-]|\\[\w./-]|\$(?!\w)|\{\d+(,\d*)?\})*$/.test(pattern) && isGrouped(pattern),
  'a pattern with no quote, space, ";", "#" or variable, and with each "|" inside parentheses',
  LONGEST_PATH,
);

/** A controller may put the hostname in front of a pattern, and a bare alternative would match without it. */
function isGrouped(pattern: string): boolean {
  const outsideClasses = pattern.replace(/\[[^[\]()|]+\]/g, "");
  let depth = 0;
  for (const character of outsideClasses) {
    if (character === "(") depth++;
    if (character === ")") depth--;
    if (depth < 0 || (character === "|" && depth === 0) || character === "[") return false;
  }
  return depth === 0;
}
