// An exec or attach over SPDY travels as plain bytes. Only its frames' edges are followed, for two reasons:
// - Kubernetes' client takes a connection that merely closes for a command that has succeeded.
// - A runtime closes its socket as soon as it has written all. A ping that arrives then resets the connection, and the
//   end of the output, which still waits in buffers along the way, is lost.

const HEADER_BYTES = 8;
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
    try {
      for await (const frame of framesOf(output)) {
        const head = frame.readUInt32BE();
        this.#sawResult ||= head === RESULT_STREAM && frame.length > HEADER_BYTES;
        this.#outputSincePing ||= head !== PING;
        this.#holdsOutput = true;
        yield frame;
        this.#holdsOutput = false;
      }
    } catch (error) {
      failure = (error as Error).message;
    }
    if (failure && !this.#sawResult) yield failureFrame(`podferry: the stream is cut short: ${failure}`);
  }

  /** The caller's frames. Its pings keep a quiet connection open, and are answered here while output is on its way. */
  async *toHost(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const frame of framesOf(input)) {
      const isPing = isCallersPing(frame);
      const isBusy = this.#outputSincePing || this.#holdsOutput;
      if (isPing) this.#outputSincePing = false;
      if (isPing && isBusy) this.#caller.answer(frame);
      else yield frame;
    }
  }
}

/** A client's own pings have odd numbers. The others answer the server's. */
function isCallersPing(frame: Buffer): boolean {
  return frame.readUInt32BE() === PING && (frame.at(-1) ?? 0) % 2 === 1;
}

/** A frame that never becomes whole is left out, so that another can take its place. */
async function* framesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    rest = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    while (rest.length >= HEADER_BYTES) {
      const length = HEADER_BYTES + rest.readUIntBE(5, 3);
      if (rest.length < length) break;
      yield rest.subarray(0, length);
      rest = rest.subarray(length);
    }
  }
}

function failureFrame(message: string): Buffer {
  const status = Buffer.from(JSON.stringify({ metadata: {}, status: "Failure", message }));
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32BE(RESULT_STREAM, 0);
  header[4] = FIN;
  header.writeUIntBE(status.length, 5, 3);
  return Buffer.concat([header, status]);
}
