import { Buffer } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";

/** Reads in chunks up to the limit, because a pipe has no size to check beforehand. */
export function readAtMost(file: string, limit: number): Buffer {
  const buffer = Buffer.allocUnsafe(limit);
  const descriptor = openSync(file, "r");
  try {
    let length = 0;
    for (;;) {
      const count = readSync(descriptor, buffer, length, limit - length, null);
      length += count;
      if (count === 0 || length === limit) return buffer.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}
