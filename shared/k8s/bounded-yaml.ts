import {
  type Alias,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  type Scalar,
  visit,
  type YAMLMap,
} from "yaml";
import { composeYaml, tooDeep, tooMany, YamlError } from "./compose-yaml.ts";
import type { Path } from "./json-tree.ts";
import type { SyntaxLimits } from "./syntax-limits.ts";

export interface YamlLimits extends SyntaxLimits {
  /** The most characters in all keys and values, counted with every alias written out. */
  characters: number;
  /** If a key may be repeated, its last value counts, as in kubectl. */
  allowsDuplicateKeys?: boolean;
}

/** For podferry.yaml and for a kubeconfig. */
export const FILE_LIMITS: YamlLimits = {
  depth: 40,
  tokens: 500_000,
  values: 200_000,
  collections: 50_000,
  characters: 2 ** 24,
};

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

/** The line of a value, and of each value in it. */
interface Position {
  line: number;
  inside?: Map<PropertyKey, Position>;
}

/** Reads one YAML or JSON document, with aliases and merge keys resolved, and each scalar as `read` makes it. */
export function parseBoundedYaml(
  text: string,
  limits: YamlLimits,
  read: (scalar: YamlScalar, path: Path) => unknown,
): ParsedYaml {
  const { document, lines } = composeYaml(text, limits);
  const lineAt = (node: unknown) => lines.linePos((isNode(node) && node.range?.[0]) || 0).line;
  const refuse = (node: unknown, message: string): never => {
    throw new YamlError(lineAt(node), message);
  };

  const targets = aliasTargets(document, refuse);
  const resolve = (node: unknown) => (isAlias(node) ? targets.get(node) : node);
  let values = 0;
  let collections = 0;
  let characters = 0;

  function spend(node: unknown, depth: number): void {
    if (depth > limits.depth) refuse(node, tooDeep(limits));
    values++;
    if (values > limits.values) refuse(node, tooMany(limits.values, "values"));
  }

  function readScalar(node: Scalar): YamlScalar {
    const scalar = scalarOf(node);
    characters += scalar.text.length;
    if (characters <= limits.characters) return scalar;
    return refuse(node, tooMany(limits.characters, "characters"));
  }

  function convert(written: unknown, path: Path, position: Position): unknown {
    spend(written, path.length);
    const convertChild = (step: PropertyKey, child: unknown, start: unknown): unknown => {
      const childPosition = { line: lineAt(start) };
      position.inside ??= new Map();
      position.inside.set(step, childPosition);
      return convert(child, [...path, step], childPosition);
    };
    const node = resolve(written);
    if (isCollection(node)) collections++;
    if (collections > limits.collections) refuse(written, tooMany(limits.collections, "lists and mappings"));
    if (isSeq(node)) return node.items.map((item, index) => convertChild(index, item, item));
    if (!isMap(node)) return read(isScalar(node) ? readScalar(node) : { text: "", value: null }, path);
    const fields = [...fieldsOf(node, path.length)];
    return Object.fromEntries(fields.map(([name, { key, value }]) => [name, convertChild(name, value, key)]));
  }

  function fieldsOf(map: YAMLMap, depth: number): Map<string, { key: unknown; value: unknown }> {
    const own: ReturnType<typeof fieldsOf> = new Map();
    const inherited: typeof own = new Map();
    for (const pair of map.items) {
      const key = resolve(pair.key);
      if (!isScalar(key)) return refuse(pair.key, 'a key must be text; quote a value that starts with "{"');
      const name = readScalar(key).text;
      if (name === "__proto__") refuse(key, 'the key "__proto__" is not allowed');
      if (own.has(name)) {
        const duplicate = `duplicate key ${JSON.stringify(name)}, first on line ${lineAt(own.get(name)?.key)}`;
        if (!limits.allowsDuplicateKeys) refuse(key, duplicate);
        spend(key, depth);
      }
      if (name !== "<<") {
        own.set(name, pair);
        continue;
      }
      spend(key, depth);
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

  const root = { line: lineAt(document.contents) };
  return { value: convert(document.contents, [], root), lineOf: (path) => lineOf(root, path) };
}

function lineOf(position: Position, [step, ...rest]: Path): number {
  const inner = step !== undefined && position.inside?.get(step);
  return inner ? lineOf(inner, rest) : position.line;
}

/** Finds every alias's anchor in one pass (the library searches anew for each), and refuses tags on the way. */
function aliasTargets(document: Document, refuse: (node: Node, message: string) => never): Map<Alias, Node> {
  const anchors = new Map<string, Node>();
  const targets = new Map<Alias, Node>();
  visit(document, {
    Node(_key, node) {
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
