// An exec or attach over SPDY travels as plain bytes. Only its frame boundaries are tracked, for two reasons:
// - Kubernetes' client takes a connection that merely closes for a command that has succeeded.
// - A runtime closes its socket as soon as it has written all. A ping that arrives then resets the connection, and the
//   end of the output, which still waits in buffers along the way, is lost.
// Once some bytes are not a valid frame, everything is passed on unchanged, for the client and the runtime to handle.

const HEADER_BYTES = 8;
/** In hexadecimal: a control frame of version 3, and a data frame of one of a command's few streams. */
const FRAME_STARTS = ["8003", "000000"];
const FIN = 0x01;
const PING = 0x8003_0006;
/** Kubernetes' clients open the stream for the command's result first, and SPDY numbers a client's from 1. */
const RESULT_STREAM = 1;
/** From this version on, a command's result is sent even when it is a success. */
const ALWAYS_TELLS_RESULT = /^v[4-9]\./;

export interface SpdyCaller {
  /** The version of Kubernetes' protocol on which both ends have agreed. */
  protocol: string;
  /** Sends the caller a frame, between those of the output. */
  answer(frame: Buffer): void;
}

/** A whole frame with its first word, or else bytes that are no SPDY. */
interface Piece {
  bytes: Buffer;
  head?: number;
}

export class SpdyCommand {
  readonly #caller: SpdyCaller;
  #sawResult = false;
  #outputSincePing = false;
  #holdsOutput = false;

  constructor(caller: SpdyCaller) {
    this.#caller = caller;
  }

  /** The host's frames and, where they stop short of the command's result, a failure in its place. */
  async *toCaller(output: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let failure = ALWAYS_TELLS_RESULT.test(this.#caller.protocol) ? "the host closed the connection" : undefined;
    let isFramed = true;
    try {
      for await (const { bytes, head } of piecesOf(output)) {
        isFramed = head !== undefined;
        this.#sawResult ||= head === RESULT_STREAM && bytes.length > HEADER_BYTES;
        this.#outputSincePing ||= head !== PING;
        this.#holdsOutput = true;
        yield bytes;
        this.#holdsOutput = false;
      }
    } catch (error) {
      if (!isFramed) throw error;
      failure = (error as Error).message;
    }
    if (failure && isFramed && !this.#sawResult) yield failureFrame(`podferry: the stream is cut short: ${failure}`);
  }

  /** The caller's frames. Its pings keep a quiet connection open, and are answered here while output is on its way. */
  async *toHost(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const piece of piecesOf(input)) {
      const isPing = isCallersPing(piece);
      const isBusy = this.#outputSincePing || this.#holdsOutput;
      if (isPing) this.#outputSincePing = false;
      if (isPing && isBusy) this.#caller.answer(piece.bytes);
      else yield piece.bytes;
    }
  }
}

/** A client's own pings have odd numbers. The others answer the server's. */
function isCallersPing({ bytes, head }: Piece): boolean {
  return head === PING && (bytes.at(-1) ?? 0) % 2 === 1;
}

/** A frame that never becomes whole is left out, so that another can take its place. */
async function* piecesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Piece> {
  let rest: Buffer = Buffer.alloc(0);
  let isFramed = true;
  for await (const chunk of chunks) {
    rest = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    while (rest.length > 0) {
      isFramed &&= mayBeginFrame(rest);
      const length = isFramed ? frameLength(rest) : rest.length;
      if (rest.length < length) break;
      yield { bytes: rest.subarray(0, length), head: isFramed ? rest.readUInt32BE() : undefined };
      rest = rest.subarray(length);
    }
  }
}

function mayBeginFrame(bytes: Buffer): boolean {
  return FRAME_STARTS.some((start) => start.startsWith(bytes.toString("hex", 0, start.length / 2)));
}

/** The frame's length, or only the header's while the header is incomplete. */
function frameLength(bytes: Buffer): number {
  return HEADER_BYTES + (bytes.length < HEADER_BYTES ? 0 : bytes.readUIntBE(5, 3));
}

function failureFrame(message: string): Buffer {
  const status = Buffer.from(JSON.stringify({ metadata: {}, status: "Failure", message }));
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32BE(RESULT_STREAM, 0);
  header[4] = FIN;
  header.writeUIntBE(status.length, 5, 3);
  return Buffer.concat([header, status]);
}
