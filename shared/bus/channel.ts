import { Duplex } from "node:stream";
import { TIMERS } from "../policy/mod.ts";

/** How frames get to the other end. Any of them may be lost. */
export interface Wire {
  readonly connected: boolean;
  send(frame: Uint8Array): void;
  /** Returns the function that stops listening. */
  listen(onFrame: (frame: Uint8Array) => void): () => void;
}

/** The most bytes that an end may send beyond what the other has granted, and so the most that either holds. */
export const WINDOW_BYTES = 512 * 1024;
const FRAME_BYTES = 64 * 1024;

// A frame is its type, the count of bytes sent before it, the count granted to the other end, and a payload.
// Sites upgrade separately: an end takes a type that it does not know for a pulse.
const TYPE = { pulse: 0, data: 1, end: 2, reset: 3 } as const;
const COUNT_BYTES = 6;
const HEADER_BYTES = 1 + 2 * COUNT_BYTES;

/**
 * One end of a byte stream across the bus. A slow reader slows the writer down. A lost frame, a lost bus or a silent
 * peer destroys it with an error, so an ordinary end means that every byte has come. It emits `heard` once.
 */
export class Channel extends Duplex {
  readonly #wire: Wire;
  readonly #stop: () => void;
  readonly #out = { sent: 0, granted: 0, ended: false };
  readonly #in = { received: 0, granted: 0, ended: false };
  #heard = false;
  #silentPulses = 0;
  #blockedWrite?: () => void;

  constructor(wire: Wire) {
    super();
    this.#wire = wire;
    const stopListening = wire.listen((frame) =>
      this.#receive(Buffer.from(frame.buffer, frame.byteOffset, frame.length)),
    );
    const timer = setInterval(() => this.#pulse(), TIMERS.channelPulseMs).unref();
    this.#stop = () => {
      stopListening();
      clearInterval(timer);
    };
    // A failure may come before anyone reads. It stays in `errored`, where pipes and iterators find it.
    this.on("error", () => {});
    this.#send(TYPE.pulse);
  }

  override _write(chunk: Buffer, encoding: BufferEncoding, done: () => void): void {
    for (let offset = 0; offset < chunk.length; ) {
      const room = Math.min(this.#out.granted + WINDOW_BYTES - this.#out.sent, FRAME_BYTES);
      if (room <= 0) {
        this.#blockedWrite = () => this._write(chunk.subarray(offset), encoding, done);
        return;
      }
      const part = chunk.subarray(offset, offset + room);
      this.#send(TYPE.data, part);
      this.#out.sent += part.length;
      offset += part.length;
    }
    done();
  }

  override _final(done: () => void): void {
    this.#send(TYPE.end);
    this.#out.ended = true;
    done();
  }

  /** Node calls this when the reader has nearly caught up. */
  override _read(): void {
    if (this.#in.received - this.#in.granted < WINDOW_BYTES / 4) return;
    this.#in.granted = this.#in.received;
    this.#send(TYPE.pulse);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (!this.#finished) this.#send(TYPE.reset, Buffer.from(error?.message ?? "the other side hung up"));
    this.#stop();
    done(error);
  }

  /** Both directions have ended, so the other end may close while this end's reader still reads what is buffered. */
  get #finished(): boolean {
    return this.#in.ended && this.#out.ended;
  }

  /** Silence is counted in pulses, so that a process which was itself held up does not blame its peer. */
  #pulse(): void {
    if (this.#finished) return;
    this.#silentPulses++;
    if (!this.#wire.connected) this.#fail("the connection to NATS is lost");
    else if (this.#silentPulses * TIMERS.channelPulseMs > TIMERS.channelSilenceMs)
      this.#fail("the other side's podferry has fallen silent");
    else this.#send(this.#out.ended ? TYPE.end : TYPE.pulse);
  }

  #send(type: number, payload: Uint8Array = Buffer.alloc(0)): void {
    const frame = Buffer.allocUnsafe(HEADER_BYTES + payload.length);
    frame[0] = type;
    frame.writeUIntBE(this.#out.sent, 1, COUNT_BYTES);
    frame.writeUIntBE(this.#in.granted, 1 + COUNT_BYTES, COUNT_BYTES);
    frame.set(payload, HEADER_BYTES);
    this.#wire.send(frame);
  }

  #receive(frame: Buffer): void {
    if (this.destroyed || this.#finished) return;
    const problem = this.#problemWith(frame);
    if (problem !== undefined) this.#fail(problem);
    else this.#accept(frame);
  }

  #problemWith(frame: Buffer): string | undefined {
    if (frame.length < HEADER_BYTES) return "the other side sent a malformed frame";
    if (frame[0] === TYPE.reset) return frame.toString("utf8", HEADER_BYTES, HEADER_BYTES + 500);
    if (frame.readUIntBE(1, COUNT_BYTES) !== this.#in.received) return "part of the stream was lost on the bus";
    const room = this.#in.ended ? 0 : this.#in.granted + WINDOW_BYTES - this.#in.received;
    return frame.length - HEADER_BYTES > room ? "the other side sent more than it was allowed to" : undefined;
  }

  #accept(frame: Buffer): void {
    this.#silentPulses = 0;
    this.#out.granted = frame.readUIntBE(1 + COUNT_BYTES, COUNT_BYTES);
    if (!this.#heard) this.emit("heard");
    this.#heard = true;
    if (frame[0] === TYPE.data && frame.length > HEADER_BYTES) {
      this.#in.received += frame.length - HEADER_BYTES;
      this.push(frame.subarray(HEADER_BYTES));
    } else if (frame[0] === TYPE.end && !this.#in.ended) {
      this.#in.ended = true;
      this.push(null);
    }
    const write = this.#blockedWrite;
    this.#blockedWrite = undefined;
    write?.();
  }

  #fail(why: string): void {
    this.destroy(new Error(why));
  }
}
