import { parse } from "@babel/parser";
import { traverseFast } from "@babel/types";

/**
 * Each module that a source file names, in order: its `specifier`, its `line`, where its string literal `start`s
 * and `end`s, and whether it `isTypeOnly`.
 */
export function importsOf(file, source) {
  const plugins = [["typescript", { dts: file.endsWith(".d.ts") }]];
  const tree = parse(source, { sourceType: "module", plugins, createImportExpressions: true, attachComment: false });
  const imports = [];
  traverseFast(tree, (node) => {
    const literal = moduleNamedBy(node);
    if (literal?.type !== "StringLiteral") return;
    const isTypeOnly = node.type === "TSImportType" || node.importKind === "type" || node.exportKind === "type";
    const { value: specifier, start, end } = literal;
    imports.push({ specifier, line: node.loc.start.line, start, end, isTypeOnly });
  });
  return imports.sort((one, other) => one.start - other.start);
}

function moduleNamedBy(node) {
  if (node.type === "TSImportType") return node.argument;
  if (node.type === "CallExpression" && node.callee.name === "require") return node.arguments[0];
  // Every form of `import` and of `export … from` has a source.
  return node.source;
}
