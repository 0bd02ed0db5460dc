import { Buffer } from "node:buffer";

const NEWLINE = 0x0a;

/** Cuts a stream of bytes into lines. No byte of a longer UTF-8 character is a newline, so each line decodes alone. */
export function splitLines(onLine: (line: string) => void): (chunk: Buffer) => void {
  let begun: Buffer[] = [];
  return (chunk) => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      if (begun.length > 0) {
        const line = Buffer.concat([...begun, chunk.subarray(0, end)]);
        begun = [];
        onLine(line.toString());
      } else if (end > start) {
        onLine(chunk.toString("utf8", start, end));
      }
      start = end + 1;
    }
    if (start < chunk.length) begun.push(chunk.subarray(start));
  };
}
