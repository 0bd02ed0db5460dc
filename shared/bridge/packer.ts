import { constants, deflateRawSync, inflateRawSync } from "node:zlib";

/** A text that is kept for the rare time when it is needed again. */
export interface Packed {
  bundle: Bundle;
  start: number;
  end: number;
}

/** It lives as long as any of its texts is kept, so it is small. */
interface Bundle {
  content: string | Uint8Array;
}

const BUNDLE_LENGTH = 48 * 1024;

/** Compresses texts in bundles. Objects of one kind are so alike that together they take a tenth of their size. */
export class Packer {
  #open = { content: "" };

  pack(text: string): Packed {
    const bundle = this.#open;
    const start = bundle.content.length;
    bundle.content += text;
    if (bundle.content.length >= BUNDLE_LENGTH) {
      // The copy lets go of zlib's larger buffer.
      const content = new Uint8Array(deflateRawSync(bundle.content, { level: constants.Z_BEST_SPEED }));
      Object.assign(bundle, { content });
      this.#open = { content: "" };
    }
    return { bundle, start, end: start + text.length };
  }
}

/** Texts are mostly needed again in about the order in which they were packed. */
let lastOpened = { content: undefined as Uint8Array | undefined, text: "" };

export function unpack({ bundle: { content }, start, end }: Packed): string {
  if (typeof content === "string") return content.slice(start, end);
  if (lastOpened.content !== content) lastOpened = { content, text: inflateRawSync(content).toString() };
  return lastOpened.text.slice(start, end);
}
