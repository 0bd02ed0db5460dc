import { isDnsLabel, isMapping, type Mapping, type Path } from "../k8s/mod.ts";
import { OPTIONAL_SECTIONS } from "../policy/mod.ts";
import type { Side } from "../protocol/mod.ts";
import { flag } from "./schema/scalars.ts";
import { textAt, valueAt } from "./value-at.ts";

const SECTIONS = ["nodes", "pods", ...OPTIONAL_SECTIONS];

/**
 * Gives each link its `linkDefaults`, and its own names for `{tenant}` and `{host}`.
 * This comes before validation, because a selector or a label is only valid once the names are in it.
 */
export function expandLinks(written: unknown): unknown {
  if (!isMapping(written)) return written;
  const { links, linkDefaults } = written;
  const defaults = isMapping(linkDefaults) ? linkDefaults : {};
  const expand = (link: unknown) => (isMapping(link) ? withNames(withDefaults(link, defaults)) : link);
  return {
    ...written,
    linkDefaults: isMapping(linkDefaults) ? withNames(linkDefaults) : linkDefaults,
    links: Array.isArray(links) ? links.map(expand) : links,
  };
}

/** Where the value at `path` of the expanded config stands in the file: in its link, or in `linkDefaults`. */
export function writtenAt(path: Path, written: unknown): Path {
  const [top, index, ...inLink] = path;
  if (top !== "links" || index === undefined || inLink.length === 0) return path;
  const key = inLink.slice(0, 2);
  const inherited =
    valueAt(written, top, index, ...key) === undefined && valueAt(written, "linkDefaults", ...key) !== undefined;
  return inherited ? ["linkDefaults", ...inLink] : path;
}

function withDefaults(link: Mapping, defaults: Mapping): Mapping {
  const merged = overlay(defaults, link);
  for (const section of SECTIONS) {
    const under = defaults[section];
    const over = link[section];
    if (isMapping(under) && isMapping(over)) merged[section] = overlay(under, over);
    else if (isMapping(under) && flag.safeParse(over).data) merged[section] = under;
  }
  return merged;
}

/** An empty key hides no default, but stays, so that a misspelt one is still reported. */
function overlay(under: Mapping, over: Mapping): Mapping {
  const inherited = Object.entries(under).filter(([key]) => over[key] === undefined);
  return { ...over, ...Object.fromEntries(inherited.filter(([, value]) => value !== undefined)) };
}

function withNames(link: Mapping): Mapping {
  // A name that is missing or wrong is reported once, and not again for each place that uses it.
  const nameOf = (side: Side) => {
    const name = textAt(link, side);
    return name && isDnsLabel(name) ? name : side;
  };
  const fill = (text: string) => text.replace(/\{(tenant|host)\}/g, (_, side: Side) => nameOf(side));
  const filled = [...SECTIONS, "sync"].map((key) => [key, mapStrings(link[key], fill)]);
  return { ...link, ...Object.fromEntries(filled) };
}

function mapStrings(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (!isMapping(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [change(key), mapStrings(field, change)]));
}
