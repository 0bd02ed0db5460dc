/** Text that is not what it should be, and the line on which it begins. */
export class BrokenLine extends Error {
  readonly line: number;

  constructor(line: number, problem: string) {
    super(problem);
    this.line = line;
  }
}

/** Twice what NATS carries. An object that is still open after this much has lost its end. */
const LONGEST = 16 * 2 ** 20;
const TOO_LONG = "it does not end within 16 MiB, which is the most that an event may take";
const CUT_SHORT = "it is not JSON: it ends in the middle of an object";

/** The objects in a text, whether one a line, pretty-printed, or in an array. It holds one at a time. */
export async function* jsonObjects(chunks: AsyncIterable<string>): AsyncGenerator<{ value: unknown; line: number }> {
  let line = 1;
  let arrayFrom: number | undefined;
  let open: OpenObject | undefined;
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; ) {
      const character = chunk[at] as string;
      if (open || character === "{") {
        let found = open || arrayFrom !== undefined ? undefined : wholeLine(chunk, at);
        if (!found) {
          open ??= new OpenObject(line);
          found = open.read(chunk, at);
        }
        if (!found) break;
        yield { value: found.value, line };
        open = undefined;
        at = found.end;
        line += found.newlines;
        continue;
      }
      if (character === "\n") line++;
      else if (character === "[" && arrayFrom === undefined) arrayFrom = line;
      else if (character === "]" && arrayFrom !== undefined) arrayFrom = undefined;
      // `\s` has the byte order mark, which recordings that were joined have in their middle.
      else if (!/[\s,]/.test(character)) throw new BrokenLine(line, "it is not a JSON object");
      at++;
    }
  }
  if (open) throw new BrokenLine(line, CUT_SHORT);
  if (arrayFrom !== undefined) throw new BrokenLine(arrayFrom, "the array that begins there is never closed");
}

interface Found {
  value: unknown;
  /** In the chunk that was read last. */
  end: number;
  newlines: number;
}

/** The usual case, which needs no scan. */
function wholeLine(chunk: string, start: number): Found | undefined {
  const end = chunk.indexOf("\n", start);
  const value = end < 0 ? undefined : parsed(chunk.slice(start, end));
  return value === undefined ? undefined : { value, end, newlines: 0 };
}

/** An object whose end has not come yet. The scan goes on where the last chunk left it, so each character is read once. */
class OpenObject {
  readonly #line: number;
  #text = "";
  #depth = 0;
  #newlines = 0;
  #inString = false;
  #isEscaped = false;

  constructor(line: number) {
    this.#line = line;
  }

  /** Nothing, if the chunk ends before the object does. */
  read(chunk: string, start: number): Found | undefined {
    const end = this.#endIn(chunk, start);
    this.#text += chunk.slice(start, end);
    if (this.#text.length > LONGEST) throw new BrokenLine(this.#line, TOO_LONG);
    if (end === undefined) return undefined;
    const value = parsed(this.#text);
    if (value === undefined) throw new BrokenLine(this.#line, "it is not valid JSON");
    return { value, end, newlines: this.#newlines };
  }

  #endIn(chunk: string, start: number): number | undefined {
    for (let at = start; at < chunk.length; at++) {
      const character = chunk[at];
      if (character === "\n" && this.#inString) throw new BrokenLine(this.#line, CUT_SHORT);
      if (this.#isEscaped) this.#isEscaped = false;
      else if (character === '"') this.#inString = !this.#inString;
      else if (this.#inString) this.#isEscaped = character === "\\";
      else if (character === "\n") this.#newlines++;
      else if (character === "{") this.#depth++;
      else if (character === "}" && --this.#depth === 0) return at + 1;
    }
    return undefined;
  }
}

/** A parser's lastError would quote the text, which may hold anything. */
function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
