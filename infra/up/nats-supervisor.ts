// When a write to a full disk is cut short, nats-server 2.9.10 deadlocks on that stream's lock, and logs nothing. Every
// connection that then publishes to the stream hangs, even once there is room. Only a restart ends that, and a restart
// on a disk that is still full meets it again, so the server then runs with no disk at all.
import { linkedAbort, pause } from "../../shared/async/mod.ts";
import { Bus, BusUnavailable } from "../../shared/bus/mod.ts";
import type { NatsConfig } from "../../shared/config/mod.ts";
import { type Logger, messageOf } from "../../shared/diagnostics/mod.ts";
import { TIMERS } from "../../shared/policy/mod.ts";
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
interface Restart {
  why: string;
  by?: NodeJS.Signals;
}

const FULL_BYTES = 2 ** 20;
/**
 * How much must be free, and for how long, before the history is turned on again. It is well above `FULL_BYTES`,
 * because each switch costs a restart and a relist.
 */
const ROOM = { bytes: 16 * 2 ** 20, forTicks: 5 };
const PROBE_ATTEMPTS = 3;

/** Keeps the embedded server running and answering. Its history is off for as long as the disk is full. */
export class NatsSupervisor {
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
    // Three quarters of the free space is NATS's own default. The limit is never lowered, because NATS does not load a
    // stream whose whole size it cannot reserve.
    this.#diskBytes = Math.max(this.#diskBytes, Math.floor(freeBytes(folder) * 0.75));
    this.#child = await start(keepsHistory ? this.#diskBytes : 0);
  }

  /** Resolves once the signal has aborted and the server has ended. */
  async run(signal: AbortSignal): Promise<void> {
    let isReported = false;
    while (this.#child || !signal.aborted) {
      if (this.#child) await this.#watch(this.#child, signal);
      this.#child = undefined;
      await pause(TIMERS.natsRestartMs, signal);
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
    const restart = await Promise.race([
      child.exited.then((exit): Restart => ({ why: `nats-server ${describeExit(exit)}` })),
      this.#untilDiskChanges(watching.signal),
      this.#untilHung(watching.signal),
    ]);
    watching.abort();
    if (!signal.aborted) this.#log.warn(`${restart.why}; starting it again`);
    await child.stop(signal.aborted ? "SIGTERM" : restart.by);
  }

  async #untilDiskChanges(signal: AbortSignal): Promise<Restart> {
    const { folder } = this.#server;
    if (this.#keepsHistory) {
      while (!signal.aborted && freeBytes(folder) >= FULL_BYTES) await pause(TIMERS.diskCheckMs, signal);
      // An orderly stop would rewrite files, for which there is no room.
      return { why: "nats-server's disk is full", by: "SIGKILL" };
    }
    let ticksWithRoom = 0;
    while (!signal.aborted && ticksWithRoom < ROOM.forTicks) {
      await pause(TIMERS.diskCheckMs, signal);
      ticksWithRoom = hasRoom(folder, ROOM.bytes) ? ticksWithRoom + 1 : 0;
    }
    return { why: "nats-server's disk has room for the history again", by: "SIGTERM" };
  }

  /**
   * Catches what the free space does not show: a disk that was full only between two ticks, or a quota that is used up.
   */
  async #untilHung(signal: AbortSignal): Promise<Restart> {
    let misses = 0;
    while (!signal.aborted && misses < PROBE_ATTEMPTS) {
      if (misses === 0) await pause(TIMERS.natsProbeMs, signal);
      misses = !signal.aborted && (await this.#hasHungStream()) ? misses + 1 : 0;
    }
    return { why: "nats-server hangs, as it does after a write to a full disk", by: "SIGKILL" };
  }

  /**
   * Lists the streams, which takes every stream's lock. A server that is only short of CPU is slow to accept the
   * connection too, and so does not count as hung.
   */
  async #hasHungStream(): Promise<boolean> {
    const bus = await Bus.connect(this.#server.nats, this.#log).catch(() => undefined);
    try {
      await bus?.request("$JS.API.STREAM.LIST", "", { timeoutMs: TIMERS.natsProbeTimeoutMs });
      return false;
    } catch (error) {
      return error instanceof BusUnavailable;
    } finally {
      await bus?.close();
    }
  }
}
