const HEADER_BYTES = 8;
const FIN = 0x01;
/** Kubernetes' clients open the stream for the command's result first, and SPDY numbers a client's from 1. */
const RESULT_STREAM = 1;

/**
 * Follows the frames of an exec or attach on their way to the caller, to be able to end them with a failure.
 * Kubernetes' SPDY client takes a connection that merely closes for a command that has succeeded.
 */
export class SpdyWatch {
  /** Whether the command's result has passed. */
  sawResult = false;
  #partial: Buffer = Buffer.alloc(0);

  /** The frames that are complete with this chunk. A frame's beginning is held back, so another can take its place. */
  wholeFrames(chunk: Buffer): Buffer {
    const bytes = this.#partial.length > 0 ? Buffer.concat([this.#partial, chunk]) : chunk;
    let offset = 0;
    while (offset + HEADER_BYTES <= bytes.length) {
      const length = bytes.readUIntBE(offset + 5, 3);
      if (offset + HEADER_BYTES + length > bytes.length) break;
      // A control frame has its first bit set, so it never passes for a stream's number.
      if (length > 0 && bytes.readUInt32BE(offset) === RESULT_STREAM) this.sawResult = true;
      offset += HEADER_BYTES + length;
    }
    this.#partial = bytes.subarray(offset);
    return bytes.subarray(0, offset);
  }
}

/** The data frame that tells a client that its command has failed. */
export function failureFrame(message: string): Buffer {
  const status = Buffer.from(JSON.stringify({ metadata: {}, status: "Failure", message }));
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32BE(RESULT_STREAM, 0);
  header[4] = FIN;
  header.writeUIntBE(status.length, 5, 3);
  return Buffer.concat([header, status]);
}
