import { Duplex, finished } from "node:stream";
import { Receiver, Sender } from "ws";

export const PROTOCOL = "v4.channel.k8s.io";

/** A message's first byte is its channel. Each of the two begins with the port's number, in two bytes. */
const DATA = 0;
const ERROR = 1;
const PORT_BYTES = 2;

const OPCODE = { binary: 2, close: 8, pong: 10 } as const;
const NORMAL_CLOSURE = Buffer.from([0x03, 0xe8]);
/** A message is held whole. A kubelet's have 32 KiB. */
const MAX_MESSAGE_BYTES = 16 * 2 ** 20;
const LONGEST_FAILURE = 1000;

/**
 * A connection to a pod's port, over a WebSocket whose handshake is done. The protocol has no half-close, so ending
 * the input closes both directions. It emits no error: its output ends after all that has come, and `failure` says why.
 */
export class PortForward extends Duplex {
  failure?: string;
  readonly #wire: Duplex;
  readonly #portBytesLeft = [PORT_BYTES, PORT_BYTES];
  #outputEnded = false;

  constructor(wire: Duplex) {
    super();
    this.#wire = wire;
    const receiver = new Receiver({ maxPayload: MAX_MESSAGE_BYTES });
    receiver.on("message", (message: Buffer) => this.#receive(message));
    receiver.on("ping", (payload: Buffer) => this.#answerPing(payload));
    receiver.on("conclude", () => this.#endOutput());
    receiver.on("error", ({ message }: Error) => this.#endOutput(message));
    wire.on("data", (chunk: Buffer) => this.#outputEnded || receiver.write(chunk));
    finished(wire, { writable: false }, (error) => this.#endOutput(error?.message ?? "the port-forward broke"));
  }

  override _read(): void {
    this.#wire.resume();
  }

  override _write(chunk: Buffer, _encoding: BufferEncoding, done: () => void): void {
    if (this.#outputEnded) done();
    else this.#wire.write(frameOf(OPCODE.binary, Buffer.concat([Buffer.of(DATA), chunk])), () => done());
  }

  override _final(done: () => void): void {
    this.#wire.end(frameOf(OPCODE.close, NORMAL_CLOSURE), () => done());
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#wire.destroy();
    done(error);
  }

  #receive(message: Buffer): void {
    const [channel] = message;
    if (this.#outputEnded || (channel !== DATA && channel !== ERROR)) return;
    const portBytes = this.#portBytesLeft[channel] ?? 0;
    this.#portBytesLeft[channel] = Math.max(0, portBytes - (message.length - 1));
    const payload = message.subarray(1 + portBytes);
    if (payload.length === 0) return;
    if (channel === ERROR) this.#endOutput(payload.toString("utf8", 0, LONGEST_FAILURE));
    else if (!this.push(payload)) this.#wire.pause();
  }

  /** A peer that pings and does not read must not make the answers pile up. */
  #answerPing(payload: Buffer): void {
    if (this.#wire.writable && !this.#wire.writableNeedDrain) this.#wire.write(frameOf(OPCODE.pong, payload));
  }

  #endOutput(failure?: string): void {
    if (this.#outputEnded) return;
    this.#outputEnded = true;
    this.failure = failure;
    this.push(null);
  }
}

function frameOf(opcode: number, payload: Buffer): Buffer {
  return Buffer.concat(Sender.frame(payload, { opcode, fin: true, mask: true, readOnly: true }));
}
