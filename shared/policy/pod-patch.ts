import { messageOf } from "../diagnostics/mod.ts";
import { unknownWord } from "../diagnostics/spelling.ts";
import { parseBoundedYaml, type YamlScalar } from "../k8s/bounded-yaml.ts";
import { YamlError } from "../k8s/compose-yaml.ts";
import { isMapping, type Mapping, type Path, type Pod, strategicMerge } from "../k8s/mod.ts";

const POD_PATCH_LIMITS = {
  bytes: 64 * 1024,
  depth: 32,
  tokens: 50_000,
  values: 10_000,
  collections: 5000,
  characters: 2 ** 20,
};

/** Few, since aliases let a short text stand for a large patch. */
const MOST_KEPT = 32;

const POD_FIELDS = ["metadata", "spec", "apiVersion", "kind", "status"];
const BARE_POD: Pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "pod" }, spec: { containers: [] } };
const TEXT_FIELDS = new Set<unknown>(["name", "key", "value"]);
const TEXT_COLLECTIONS = new Set<unknown>([
  "labels",
  "annotations",
  "nodeSelector",
  "matchLabels",
  "values",
  "command",
  "args",
]);

/** The latest texts, each with its patch or its fault: one event of a pod has its patch read several times. */
const recent = new Map<string, Mapping | string>();

/**
 * Reads a strategic merge patch for a pod from YAML or JSON. Empty text is the patch that changes nothing.
 * The result is shared between calls, and must not be changed.
 */
export function parsePodPatch(text: string): Mapping {
  if (text.length > POD_PATCH_LIMITS.bytes || new TextEncoder().encode(text).length > POD_PATCH_LIMITS.bytes) {
    throw new Error(`a patch may be at most ${POD_PATCH_LIMITS.bytes / 1024} KiB`);
  }
  const outcome = recent.get(text) ?? patchOrFault(text);
  recent.delete(text);
  recent.set(text, outcome);
  const [oldest = ""] = recent.keys();
  if (recent.size > MOST_KEPT) recent.delete(oldest);
  if (typeof outcome === "string") throw new Error(outcome);
  return outcome;
}

function patchOrFault(text: string): Mapping | string {
  try {
    return checkPodPatch(parseBoundedYaml(text, POD_PATCH_LIMITS, readPatchScalar).value ?? {});
  } catch (error) {
    return error instanceof YamlError ? `line ${error.line}: ${error.message}` : messageOf(error);
  }
}

/** Returns the patch, or throws if it could apply to no pod. */
export function checkPodPatch(patch: unknown): Mapping {
  if (!isMapping(patch)) throw new Error("a patch must be a mapping, such as { spec: { … } }");
  const stray = Object.keys(patch).find((field) => !POD_FIELDS.includes(field) && !field.startsWith("$"));
  if (stray !== undefined) throw new Error(unknownWord("pod field", stray, POD_FIELDS));
  strategicMerge(BARE_POD, patch);
  return patch;
}

/** Where a Pod takes only strings, an unquoted `1.10` or `true` keeps its text. */
export function readPatchScalar({ text, value }: YamlScalar, path: Path): unknown {
  const wantsText = TEXT_FIELDS.has(path.at(-1)) || TEXT_COLLECTIONS.has(path.at(-2));
  return wantsText && value !== null ? text : value;
}
