import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { messageOf, UsageError } from "../diagnostics/mod.ts";
import { readAtMost } from "../kube/read-at-most.ts";

const MAX_BYTES = 1024 * 1024;
/** YAML's rule for a file with no byte order mark: it starts with ASCII, so in UTF-16 its first or second byte is 0. */
const UNMARKED = ["utf-16be", "utf-16le"];

/** What editors and web pages leave in a file, and YAML would misread or blame on something else. */
const STRAYS: [sign: RegExp, cause: string][] = [
  [/[\ufffd\0]/, "not UTF-8 or UTF-16 text; save the file as UTF-8"],
  [/^[ -]*([\w"]+:)?\u00a0/, "a no-break space; YAML takes only plain spaces"],
  [/^[ -]*([\w"]+: )?\[?[\u201c\u2018]/, "a curly quote; YAML takes only straight quotes"],
  [/^```/, "a Markdown fence; remove this line"],
  [/^\s*(\/\/|\/\*\s)/, 'a comment starts with "#", in JSON too'],
];

/** The file's text, from UTF-8 or UTF-16, with or without a byte order mark, and with plain line ends. */
export function readConfigText(file: string): string {
  const bytes = readBytes(file);
  if (bytes.length > MAX_BYTES) throw new UsageError(`${file}: a config may be at most 1 MiB`);
  const text = legacyHookDecode(bytes, UNMARKED[bytes.indexOf(0)]).replace(/\r\n?/g, "\n");

  for (const [index, line] of text.split("\n").entries()) {
    // A comment may hold anything, even in a legacy encoding.
    const [content = ""] = line.split(/(?:^|\s)#/, 1);
    const cause = STRAYS.find(([sign]) => sign.test(content))?.[1];
    if (cause) throw new UsageError(`${file}:${index + 1}: ${cause}`);
  }
  return text;
}

function readBytes(file: string): Buffer {
  try {
    return readAtMost(file, MAX_BYTES + 1);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") {
      throw new UsageError(`${file}: no such file. Name a config with --config, or give --tenant and --host.`);
    }
    if ((error as NodeJS.ErrnoException).code === "EISDIR")
      throw new UsageError(`${file}: is a folder; name the config in it`);
    throw new UsageError(`${file}: cannot be read (${messageOf(error)})`);
  }
}
