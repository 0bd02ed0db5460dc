import { Composer, CST, type Document, Lexer, LineCounter, Parser } from "yaml";

/** Each of these stands for a value, even with nothing after it. */
const ENTRIES = new Set<unknown>(["seq-item-ind", "map-value-ind", "explicit-key-ind"]);
/** Tokens that the lexer adds for the parser, and that are not in the text. */
const MARKERS = new Set<unknown>([CST.DOCUMENT, CST.FLOW_END, CST.SCALAR]);

import type { SyntaxLimits } from "./syntax-limits.ts";

/** Text that is no usable YAML. The message quotes no value, since one may be a secret. */
export class YamlError extends Error {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

/**
 * Builds the one document of `text`, and stops at the first error or at a limit. The library's own `parseDocument`
 * reads to the end first, and keeps an Error for every fault, so that a few kilobytes can exhaust the heap.
 */
export function composeYaml(text: string, limits: SyntaxLimits): { document: Document; lines: LineCounter } {
  const lines = new LineCounter();
  let failure: YamlError | undefined;
  const refuse = (offset: number, message: string): never => {
    // The composer catches what is thrown inside a collection, and reports it again as an error of its own.
    failure ??= new YamlError(lines.linePos(offset).line, message);
    throw failure;
  };

  const composer = new Composer({ version: "1.1", uniqueKeys: false });
  // The composer has no option to stop at an error.
  Object.assign(composer, {
    onError(source: number | number[] | { offset: number }, code: string, message: string, isWarning?: boolean) {
      if (!isWarning) refuse(offsetOf(source), explain(code, message));
    },
  });
  const tokens = boundedTokens(text, limits, lines, refuse);
  // With `true`, even an empty text has a document.
  const [document] = [...composer.compose(tokens, true, text.length)] as [Document.Parsed];
  const [error] = document.errors;
  if (error) refuse(error.pos[0], explain(error.code, error.message));
  return { document, lines };
}

export function tooDeep({ depth }: SyntaxLimits): string {
  return `nested more than ${depth} levels deep`;
}

export function tooMany(limit: number, what: string): string {
  return `more than ${limit} ${what}, with aliases written out`;
}

/** The parser's top-level tokens. It is fed one lexeme at a time, and so holds no more than the limits allow. */
function* boundedTokens(
  text: string,
  limits: SyntaxLimits,
  lines: LineCounter,
  refuse: (offset: number, message: string) => never,
): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let tokens = 0;
  let entries = 0;
  let commas = 0;
  const collections = new Set<CST.Token>();
  let hasDocument = false;

  function checked(token: CST.Token): CST.Token {
    if (token.type === "error") refuse(token.offset, explain("UNEXPECTED_TOKEN", token.message));
    if (token.type !== "document") return token;
    if (hasDocument) refuse(token.offset, 'a second document starts here; remove this "---"');
    hasDocument = true;
    return token;
  }

  for (const lexeme of new Lexer().lex(text)) {
    const type = CST.tokenType(lexeme);
    if (!MARKERS.has(lexeme)) tokens++;
    if (ENTRIES.has(type)) entries++;
    if (type === "comma") commas++;
    if (Math.max(entries, commas) > limits.values) refuse(parser.offset, tooMany(limits.values, "values"));
    if (tokens > limits.tokens) refuse(parser.offset, `more than ${limits.tokens} words, marks, spaces and line ends`);
    for (const token of parser.next(lexeme)) yield checked(token);
    // Beside the open collections, the stack holds the document and one value.
    if (parser.stack.length > limits.depth + 2) refuse(parser.offset, tooDeep(limits));
    const open = parser.stack.at(-1);
    if (CST.isCollection(open)) collections.add(open);
    if (collections.size > limits.collections) refuse(parser.offset, tooMany(limits.collections, "lists and mappings"));
  }
  for (const token of parser.end()) yield checked(token);
}

function offsetOf(source: number | number[] | { offset: number }): number {
  if (typeof source === "number") return source;
  return Array.isArray(source) ? (source[0] ?? 0) : source.offset;
}

function explain(code: string, message: string): string {
  if (code === "TAB_AS_INDENT") return "indented with a tab; YAML takes only spaces";
  const cause = code === "BAD_DQ_ESCAPE" ? "Invalid escape in double quotes" : message.replace(/: .*/s, "");
  return `not valid YAML: ${cause}. Check the indentation, and quote values that hold "{", "[" or ": "`;
}
