import { parseBoundedYaml, YamlError, type YamlScalar } from "./bounded-yaml.ts";
import { isMapping, type Mapping, type Path } from "./json-tree.ts";
import type { Pod } from "./objects.ts";
import { unknownWord } from "./spelling.ts";
import { strategicMerge } from "./strategic-merge.ts";

export const POD_PATCH_LIMITS = { bytes: 64 * 1024, depth: 32, values: 10_000 };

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

/** Reads a strategic merge patch for a pod from YAML or JSON. Empty text is the patch that changes nothing. */
export function parsePodPatch(text: string): Mapping {
  if (new TextEncoder().encode(text).length > POD_PATCH_LIMITS.bytes) {
    throw new Error(`a patch may be at most ${POD_PATCH_LIMITS.bytes / 1024} KiB`);
  }
  try {
    return checkPodPatch(parseBoundedYaml(text, POD_PATCH_LIMITS, readPatchScalar).value ?? {});
  } catch (error) {
    throw error instanceof YamlError ? new Error(`line ${error.line}: ${error.message}`) : error;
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
