import { STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { finished } from "node:stream/promises";
import { linger } from "../kubelet/tenant/replies.ts";

/** More than a TLS handshake's first flight, or an ordinary request. */
const MAX_REPEATED_BYTES = 64 * 1024;
const TLS_HANDSHAKE = 0x16;
/** How long a connection may be silent after one of its directions has ended. */
const HALF_CLOSED_MS = 60_000;
const LONGEST_REASON = 1000;

/** The API server's end of a CONNECT request, which may be joined to one upstream after another until one answers. */
export class Caller {
  readonly #socket: Socket;
  #isAccepted = false;
  /** All that the caller has sent, for as long as that can be repeated to another upstream. */
  #sent?: Buffer[] = [];
  #sentBytes = 0;

  constructor(socket: Socket) {
    this.#socket = socket;
    socket.on("error", () => {});
    socket.once("end", () => this.#probe());
  }

  get isGone(): boolean {
    return this.#socket.destroyed;
  }

  /** Whether nothing has been answered yet, and all that was sent is still at hand. */
  get canRepeat(): boolean {
    return this.#sent !== undefined;
  }

  /** Whether what was sent so far can have had no effect: a TLS client sends no request before it is answered. */
  get hasSentNoRequest(): boolean {
    const first = this.#sent?.[0];
    return this.canRepeat && (first === undefined || first[0] === TLS_HANDSHAKE);
  }

  /**
   * Carries bytes both ways, and resolves when the upstream's output has ended or the caller is gone. Unless it
   * `canHalfClose`, the upstream's input ends only then.
   */
  async join(upstream: Duplex, { canHalfClose }: { canHalfClose: boolean }): Promise<void> {
    const socket = this.#socket;
    if (this.isGone) return void upstream.destroy();
    if (!this.#isAccepted) socket.write("HTTP/1.1 200 OK\r\n\r\n");
    this.#isAccepted = true;

    const remember = (chunk: Buffer): void => this.#remember(chunk);
    for (const chunk of this.#sent ?? []) upstream.write(chunk);
    socket.on("data", remember).pipe(upstream, { end: canHalfClose });
    upstream.once("data", () => this.#forget()).pipe(socket, { end: false });
    const release = (): void => closeAfterFlush(upstream);
    socket.once("close", release);
    upstream.once("close", () => socket.off("close", release));

    await finished(upstream, { writable: false }).catch(() => {});
    upstream.unpipe(socket);
    socket.off("data", remember);
    if (!canHalfClose) socket.unpipe(upstream).pause();
  }

  /** Ends the output. What the caller still sends goes on to an upstream that can half-close, and is otherwise dropped. */
  end(upstream: Duplex): void {
    this.#socket.end();
    if (upstream.destroyed) linger(this.#socket);
    else upstream.once("close", () => linger(this.#socket));
  }

  /** The reason is in the status line, because that is all that an API server shows of a refusal. */
  refuse(status: number, reason: string): void {
    const phrase = `${STATUS_CODES[status]}: ${reason}`.replace(/[^ -~]+/g, " ").slice(0, LONGEST_REASON);
    if (this.#isAccepted) this.#socket.end();
    else this.#socket.end(`HTTP/1.1 ${status} ${phrase}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n`);
    linger(this.#socket);
  }

  #remember(chunk: Buffer): void {
    this.#sent?.push(chunk);
    this.#sentBytes += chunk.length;
    if (this.#sentBytes > MAX_REPEATED_BYTES) this.#forget();
  }

  #forget(): void {
    this.#sent = undefined;
  }

  /** A half-close and a hang-up both end the input. On a Unix socket, an empty write fails only after a hang-up. */
  #probe(): void {
    const socket = this.#socket;
    if (socket.writable) socket.write(Buffer.alloc(0));
    socket.setTimeout(HALF_CLOSED_MS, () => socket.destroy());
  }
}

/** What the caller sent before it hung up is still delivered. */
function closeAfterFlush(upstream: Duplex): void {
  if (upstream.destroyed) return;
  const timer = setTimeout(() => upstream.destroy(), HALF_CLOSED_MS).unref();
  upstream.once("close", () => clearTimeout(timer));
  upstream.unpipe().end().resume();
}
