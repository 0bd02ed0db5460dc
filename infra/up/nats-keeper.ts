// When a write to a full disk is cut short, nats-server 2.9.10 deadlocks on that stream's lock, and logs nothing. Every
// connection that then publishes to the stream hangs, even once there is room. Only a restart ends that, and a restart
// on a disk that is still full meets it again, so the server then runs with no disk at all.
import { linkedAbort, pause } from "../../shared/async/mod.ts";
import { Bus, BusUnavailable } from "../../shared/bus/mod.ts";
import type { NatsConfig } from "../../shared/config/mod.ts";
import { type Logger, messageOf } from "../../shared/diagnostics/mod.ts";
import { type Child, describeExit } from "../programs/mod.ts";
import { freeBytes, hasRoom } from "./disk-room.ts";

export interface EmbeddedServer {
  folder: string;
  nats: NatsConfig;
  /** Whether it runs already, as another `up`'s child. */
  isRunning(): Promise<boolean>;
  /** With 0 bytes of disk, it leaves the history's files as they are, and serves only the state. */
  start(diskBytes: number): Promise<Child>;
}

/** Why the server must be started again, and the signal that ends it. */
interface Ending {
  why: string;
  by?: NodeJS.Signals;
}

const FULL_BYTES = 2 ** 20;
/** Well above `FULL_BYTES`, and for some time, since each change costs a restart and a relist. */
const ROOM = { bytes: 16 * 2 ** 20, forTicks: 5 };
const TICK_MS = 1000;
const RESTART_MS = 500;
const PROBE = { everyMs: 10_000, timeoutMs: 4000, attempts: 3 };

/** Keeps the embedded server running and answering. Its history is off for as long as the disk is full. */
export class NatsKeeper {
  readonly #server: EmbeddedServer;
  readonly #log: Logger;
  #child?: Child;
  #keepsHistory = true;
  #diskBytes = 0;

  constructor(server: EmbeddedServer, log: Logger) {
    this.#server = server;
    this.#log = log;
  }

  async startIfAbsent(): Promise<void> {
    const { folder, isRunning, start } = this.#server;
    if (await isRunning()) return;
    const keepsHistory = hasRoom(folder, FULL_BYTES);
    if (this.#keepsHistory && !keepsHistory) {
      const fix = `free ${ROOM.bytes / 2 ** 20} MiB or more there`;
      this.#log.error(`no space is left on the disk of ${folder}, so syncing goes on without a history: ${fix}`);
    }
    this.#keepsHistory = keepsHistory;
    // Three quarters is NATS's own default. It never shrinks, since NATS loads no stream that it cannot reserve whole.
    this.#diskBytes = Math.max(this.#diskBytes, Math.floor(freeBytes(folder) * 0.75));
    this.#child = await start(keepsHistory ? this.#diskBytes : 0);
  }

  /** Resolves once the signal has aborted and the server has ended. */
  async keep(signal: AbortSignal): Promise<void> {
    let isReported = false;
    while (this.#child || !signal.aborted) {
      if (this.#child) await this.#watch(this.#child, signal);
      this.#child = undefined;
      await pause(RESTART_MS, signal);
      try {
        if (!signal.aborted) await this.startIfAbsent();
        isReported = false;
      } catch (error) {
        if (!isReported) this.#log.error(`${messageOf(error)}; retrying`);
        isReported = true;
      }
    }
  }

  /** Resolves when the server has ended, by itself or because it has to. */
  async #watch(child: Child, signal: AbortSignal): Promise<void> {
    const watching = linkedAbort(signal);
    const ending = await Promise.race([
      child.exited.then((exit): Ending => ({ why: `nats-server ${describeExit(exit)}` })),
      this.#untilDiskChanges(watching.signal),
      this.#untilHung(watching.signal),
    ]);
    watching.abort();
    if (!signal.aborted) this.#log.warn(`${ending.why}; starting it again`);
    await child.stop(signal.aborted ? "SIGTERM" : ending.by);
  }

  async #untilDiskChanges(signal: AbortSignal): Promise<Ending> {
    const { folder } = this.#server;
    if (this.#keepsHistory) {
      while (!signal.aborted && freeBytes(folder) >= FULL_BYTES) await pause(TICK_MS, signal);
      // An orderly stop would rewrite files, for which there is no room.
      return { why: "nats-server's disk is full", by: "SIGKILL" };
    }
    for (let ticks = 0; !signal.aborted && ticks < ROOM.forTicks; ticks = hasRoom(folder, ROOM.bytes) ? ticks + 1 : 0) {
      await pause(TICK_MS, signal);
    }
    return { why: "nats-server's disk has room for the history again", by: "SIGTERM" };
  }

  /** For a disk that was full only between two ticks, or whose quota is used up. */
  async #untilHung(signal: AbortSignal): Promise<Ending> {
    for (let misses = 0; !signal.aborted && misses < PROBE.attempts; ) {
      if (misses === 0) await pause(PROBE.everyMs, signal);
      misses = !signal.aborted && (await this.#hasHungStream()) ? misses + 1 : 0;
    }
    return { why: "nats-server hangs, as it does after a write to a full disk", by: "SIGKILL" };
  }

  /** A list takes every stream's lock. A server that is merely starved is slow to take the connection too. */
  async #hasHungStream(): Promise<boolean> {
    const bus = await Bus.connect(this.#server.nats, this.#log).catch(() => undefined);
    try {
      await bus?.request("$JS.API.STREAM.LIST", "", { timeoutMs: PROBE.timeoutMs });
      return false;
    } catch (error) {
      return error instanceof BusUnavailable;
    } finally {
      await bus?.close();
    }
  }
}
