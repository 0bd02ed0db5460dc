import {
  type Alias,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  type Scalar,
  visit,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import type { Path } from "./json-tree.ts";

export interface YamlLimits {
  depth: number;
  /** Counted with every alias written out, which is what bounds aliases. */
  values: number;
}

/** A scalar, both as it is written and as kubectl reads it: `1.10` and 1.1, `0644` and 420, `yes` and true. */
export interface YamlScalar {
  text: string;
  value: string | number | boolean | null;
}

export interface ParsedYaml {
  value: unknown;
  /** The line of the value at `path`, or of the nearest thing around it. */
  lineOf(path: Path): number;
}

/** Text that is no usable YAML. The message quotes no value, since one may be a secret. */
export class YamlError extends Error {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

/** Reads one YAML or JSON document, with aliases and merge keys resolved, and each scalar as `read` makes it. */
export function parseBoundedYaml(
  text: string,
  limits: YamlLimits,
  read: (scalar: YamlScalar, path: Path) => unknown,
): ParsedYaml {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { version: "1.1", lineCounter, prettyErrors: false, uniqueKeys: false });
  const lineAt = (node: unknown) => lineCounter.linePos((isNode(node) && node.range?.[0]) || 0).line || 1;
  const refuse = (node: unknown, message: string): never => {
    throw new YamlError(lineAt(node), message);
  };

  const [error] = document.errors;
  if (error) throw new YamlError(lineCounter.linePos(error.pos[0]).line, explain(error, limits));
  const targets = aliasTargets(document, limits, refuse);
  const resolve = (node: unknown) => (isAlias(node) ? targets.get(node) : node);
  const lines = new Map<string, number>();
  let budget = limits.values;

  function spend(node: unknown, depth: number): void {
    if (depth > limits.depth) refuse(node, tooDeep(limits));
    if (--budget < 0) refuse(node, `more than ${limits.values} values, with aliases written out`);
  }

  function convert(written: unknown, path: Path, place: unknown): unknown {
    spend(written, path.length);
    lines.set(JSON.stringify(path), lineAt(place));
    const node = resolve(written);
    if (isSeq(node)) return node.items.map((item, index) => convert(item, [...path, index], item));
    if (!isMap(node)) return read(isScalar(node) ? scalarOf(node) : { text: "", value: null }, path);
    const fields = [...fieldsOf(node, path.length)];
    return Object.fromEntries(fields.map(([name, { key, value }]) => [name, convert(value, [...path, name], key)]));
  }

  function fieldsOf(map: YAMLMap, depth: number): Map<string, { key: unknown; value: unknown }> {
    const own: ReturnType<typeof fieldsOf> = new Map();
    const inherited: typeof own = new Map();
    for (const pair of map.items) {
      const key = resolve(pair.key);
      if (!isScalar(key)) return refuse(pair.key, 'a key must be text; quote a value that starts with "{"');
      const name = scalarOf(key).text;
      if (name === "__proto__") refuse(key, 'the key "__proto__" is not allowed');
      if (own.has(name))
        refuse(key, `duplicate key ${JSON.stringify(name)}, first on line ${lineAt(own.get(name)?.key)}`);
      if (name !== "<<") {
        own.set(name, pair);
        continue;
      }
      const merged = resolve(pair.value);
      for (const source of isSeq(merged) ? merged.items.map(resolve) : [merged]) {
        spend(key, depth);
        if (!isMap(source)) return refuse(key, '"<<" takes a mapping, or a list of mappings');
        for (const [field, entry] of fieldsOf(source, depth + 1)) {
          spend(key, depth);
          if (!inherited.has(field)) inherited.set(field, entry);
        }
      }
    }
    return new Map([...inherited, ...own]);
  }

  const lineOf = (path: Path): number => lines.get(JSON.stringify(path)) ?? lineOf(path.slice(0, -1));
  return { value: convert(document.contents, [], document.contents), lineOf };
}

/** Finds every alias's anchor in one pass (the library searches anew for each), and refuses tags on the way. */
function aliasTargets(
  document: Document,
  limits: YamlLimits,
  refuse: (node: Node, message: string) => never,
): Map<Alias, Node> {
  const anchors = new Map<string, Node>();
  const targets = new Map<Alias, Node>();
  visit(document, {
    Node(_key, node, ancestors) {
      // A level of nesting is at most two ancestors: a mapping and its pair.
      if (ancestors.length > 2 * limits.depth + 1) refuse(node, tooDeep(limits));
      if (node.tag && !/^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)$/.test(node.tag)) {
        refuse(node, 'a value that starts with "!" must be in quotes');
      }
      if (isAlias(node)) {
        const missing = 'this alias has no anchor before it; a value that starts with "*" must be in quotes';
        targets.set(node, anchors.get(node.source) ?? refuse(node, missing));
      } else if (node.anchor) {
        anchors.set(node.anchor, node);
      }
    },
  });
  return targets;
}

function scalarOf({ source, value, format }: Scalar): YamlScalar {
  const text = source ?? String(value);
  // YAML 1.1 also has dates and numbers in base 60, which kubectl leaves as text.
  if (typeof value === "number" && Number.isFinite(value) && format !== "TIME") return { text, value };
  return { text, value: value === null || typeof value === "boolean" ? value : text };
}

function explain({ code, message }: YAMLError, limits: YamlLimits): string {
  if (code === "TAB_AS_INDENT") return "indented with a tab; YAML takes only spaces";
  if (code === "MULTIPLE_DOCS") return 'a second document starts here; remove this "---"';
  if (code === "RESOURCE_EXHAUSTION") return tooDeep(limits);
  const cause = code === "BAD_DQ_ESCAPE" ? "Invalid escape in double quotes" : message.replace(/: .*/s, "");
  return `not valid YAML: ${cause}. Check the indentation, and quote values that hold "{", "[" or ": "`;
}

function tooDeep({ depth }: YamlLimits): string {
  return `nested more than ${depth} levels deep`;
}
