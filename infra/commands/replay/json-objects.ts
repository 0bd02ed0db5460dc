import { createScanner } from "jsonc-parser";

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
const INVALID = "it is not valid JSON";

/** The objects in a text, whether one a line, pretty-printed, or in an array. It holds one at a time. */
export async function* jsonObjects(chunks: AsyncIterable<string>): AsyncGenerator<{ value: unknown; line: number }> {
  const unread = new Unread();
  let enough = 0;
  for await (const chunk of chunks) {
    unread.text += chunk;
    if (unread.text.length < enough) continue;
    yield* unread.takeObjects();
    // An unfinished object is scanned from its start again, so wait until there is twice as much of it.
    enough = Math.min(2 * unread.text.length, LONGEST + 1);
  }
  yield* unread.takeObjects();
  if (unread.text) throw new BrokenLine(unread.line, CUT_SHORT);
  if (unread.arrayFrom) throw new BrokenLine(unread.arrayFrom, "the array that begins there is never closed");
}

/** The text that has come and has not been taken yet. */
class Unread {
  text = "";
  line = 1;
  /** The line of the `[` of the array that is open. */
  arrayFrom?: number;

  *takeObjects(): Generator<{ value: unknown; line: number }> {
    while (this.#skipToObject()) {
      const length = this.#objectLength();
      if ((length ?? this.text.length) > LONGEST) throw new BrokenLine(this.line, TOO_LONG);
      if (length === undefined) return;
      const json = this.text.slice(0, length);
      yield { value: this.#parse(json), line: this.line };
      this.text = this.text.slice(length);
      this.line += json.match(/\n/g)?.length ?? 0;
    }
  }

  /** Returns whether an object begins in the text. */
  #skipToObject(): boolean {
    const [between = ""] = this.text.split("{", 1);
    for (const character of between) {
      if (character === "\n") this.line++;
      else if (character === "[" && !this.arrayFrom) this.arrayFrom = this.line;
      else if (character === "]" && this.arrayFrom) this.arrayFrom = undefined;
      // `\s` has the byte order mark, which recordings that were joined have in their middle.
      else if (!/[\s,]/.test(character)) throw new BrokenLine(this.line, "it is not a JSON object");
    }
    this.text = this.text.slice(between.length);
    return this.text !== "";
  }

  /** Nothing, if the text ends before the object does. */
  #objectLength(): number | undefined {
    const { text } = this;
    const scanner = createScanner(text);
    let depth = 0;
    while (scanner.getPosition() < text.length) {
      scanner.scan();
      const first = text[scanner.getTokenOffset()];
      const end = scanner.getPosition();
      // At the text's end, a faulty token may only be waiting for its other half.
      if (scanner.getTokenError() && end < text.length) {
        throw new BrokenLine(this.line, /[\r\n]/.test(text.charAt(end)) ? CUT_SHORT : INVALID);
      }
      if (first === "{") depth++;
      if (first === "}") depth--;
      if (depth === 0) return end;
    }
    return undefined;
  }

  #parse(json: string): unknown {
    try {
      return JSON.parse(json);
    } catch {
      // The parser's message would quote the text, which may hold anything.
      throw new BrokenLine(this.line, INVALID);
    }
  }
}
