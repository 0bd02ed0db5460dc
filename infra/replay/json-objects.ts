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
  let [text, line] = ["", 1];
  let arrayFrom: number | undefined;
  for await (const chunk of chunks) {
    text += chunk;
    let at = 0;
    while (at < text.length) {
      const character = text[at] as string;
      if (character === "{") {
        const found = (arrayFrom === undefined && wholeLine(text, at)) || objectAt(text, at, line);
        if (!found) break;
        yield { value: found.value, line };
        [at, line] = [found.end, line + found.newlines];
        continue;
      }
      if (character === "\n") line++;
      else if (character === "[" && arrayFrom === undefined) arrayFrom = line;
      else if (character === "]" && arrayFrom !== undefined) arrayFrom = undefined;
      // `\s` has the byte order mark, which recordings that were joined have in their middle.
      else if (!/[\s,]/.test(character)) throw new BrokenLine(line, "it is not a JSON object");
      at++;
    }
    text = text.slice(at);
    if (text.length > LONGEST) throw new BrokenLine(line, TOO_LONG);
  }
  if (text) throw new BrokenLine(line, CUT_SHORT);
  if (arrayFrom !== undefined) throw new BrokenLine(arrayFrom, "the array that begins there is never closed");
}

interface Found {
  value: unknown;
  end: number;
  newlines: number;
}

/** The usual case, which needs no scan. */
function wholeLine(text: string, start: number): Found | undefined {
  const end = text.indexOf("\n", start);
  const value = end < 0 ? undefined : parsed(text.slice(start, end));
  return value === undefined ? undefined : { value, end, newlines: 0 };
}

/** Nothing, if the text ends before the object does. */
function objectAt(text: string, start: number, line: number): Found | undefined {
  let [depth, newlines, inString] = [0, 0, false];
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === "\n" && inString) throw new BrokenLine(line, CUT_SHORT);
    if (character === '"') inString = !inString;
    else if (inString) at += character === "\\" ? 1 : 0;
    else if (character === "\n") newlines++;
    else if (character === "{") depth++;
    else if (character === "}" && --depth === 0) {
      const value = parsed(text.slice(start, at + 1));
      if (value === undefined) throw new BrokenLine(line, "it is not valid JSON");
      return { value, end: at + 1, newlines };
    }
  }
  return undefined;
}

/** A parser's complaint would quote the text, which may hold anything. */
function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
