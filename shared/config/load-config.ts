import { dirname, resolve } from "node:path";
import { UsageError } from "../diagnostics/mod.ts";
import { FILE_LIMITS, type ParsedYaml, parseBoundedYaml, type YamlScalar } from "../k8s/bounded-yaml.ts";
import { YamlError } from "../k8s/compose-yaml.ts";
import { formatPath, type Path } from "../k8s/mod.ts";
import { readPatchScalar } from "../policy/mod.ts";
import type { Config } from "./config.ts";
import { expandVariables } from "./expand-variables.ts";
import type { Problem } from "./problem.ts";
import { readConfigText } from "./read-config-text.ts";
import { resolveConfig } from "./resolve-config.ts";
import { resolvePath } from "./resolve-path.ts";

const MAX_PROBLEMS_SHOWN = 50;

/** Reads a `podferry.yaml`, or throws a `UsageError` with a line for each thing that is wrong with it. */
export function loadConfig(file: string, env: NodeJS.ProcessEnv = process.env): Config {
  const absolute = resolvePath(resolve(), file);
  const problems: Problem[] = [];
  const { value, lineOf } = parse(file, (scalar, path) => {
    const read = readScalar(scalar, path);
    return typeof read === "string" ? expandVariables(read, env, (message) => problems.push({ path, message })) : read;
  });
  if (value === undefined) throw new UsageError(`${file}: is empty; expected at least clusters and links`);
  if (value && typeof value === "object" && "contexts" in value && !("links" in value)) {
    throw new UsageError(`${file}: is a kubeconfig. Put its path in $KUBECONFIG, and give --tenant and --host.`);
  }
  const config = resolveConfig(value, dirname(absolute), problems);
  if (!config) throw new UsageError(describe(problems, file, lineOf));
  return { file: absolute, ...config };
}

function parse(file: string, read: (scalar: YamlScalar, path: Path) => unknown): ParsedYaml {
  try {
    return parseBoundedYaml(readConfigText(resolvePath(resolve(), file)), FILE_LIMITS, read);
  } catch (error) {
    throw error instanceof YamlError ? new UsageError(redact(`${file}:${error.line}: ${error.message}`)) : error;
  }
}

/**
 * The schema knows each key's type, so it is given the text as written, or `undefined` for an empty key. A pod patch
 * has no schema, so its scalars are typed here.
 */
function readScalar(scalar: YamlScalar, path: Path): unknown {
  const pods = path[0] === "linkDefaults" ? 1 : 2;
  if (path[pods] === "pods" && path[pods + 1] === "patch" && path.length > pods + 2) {
    return readPatchScalar(scalar, path);
  }
  return scalar.value === null ? undefined : scalar.text;
}

function describe(problems: Problem[], file: string, lineOf: (path: Path) => number): string {
  // Only a key's first problem is shown, because the others follow from it, and a wrong default would be reported for
  // every link.
  const byKey = new Map(problems.toReversed().map((problem) => [formatPath(problem.path.map(withoutValue)), problem]));
  const lines = [...byKey]
    .reverse()
    .map(([key, { path, message }]) => ({ line: lineOf(path), text: key ? `${key}: ${message}` : message }))
    .sort((one, other) => one.line - other.line)
    .map(({ line, text }) => redact(`${file}:${line}: ${text}`));
  const hidden = lines.splice(MAX_PROBLEMS_SHOWN).length;
  return [...lines, ...(hidden > 0 ? [`and ${hidden} more`] : [])].join("\n");
}

/** YAML reads `token:abc`, which lacks its space, as one key. The part after the colon may be a secret. */
function withoutValue(step: PropertyKey): PropertyKey {
  return typeof step === "string" ? step.replace(/([:= ]).+/s, "$1…") : step;
}

/** No message quotes a URL on purpose, but one that is misplaced can turn up as a key or a name. */
function redact(message: string): string {
  return message.replace(/:\/\/[^\s"]*/g, (url) => url.replace(/^.*@/, "://…@"));
}
