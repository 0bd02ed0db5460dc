import { type Logger, messageOf } from "../diagnostics/mod.ts";
import { digest } from "../protocol/mod.ts";
import { linkedAbort, pause, untilAborted } from "./signals.ts";

export interface Task {
  name: string;
  /** All that the task depends on, as JSON. It is restarted when this changes, and only then. */
  spec?: unknown;
  /** Runs until the signal aborts. */
  run: (signal: AbortSignal) => Promise<void>;
}

interface Running {
  specHash: string;
  isWanted: boolean;
  /** Of its present run, and of the pause before that. */
  controller?: AbortController;
  ended?: Promise<void>;
}

const RESTART_MS = 1000;

/** Keeps a changing set of tasks running. Two of one name never overlap, and one that throws is started again. */
export class Supervisor {
  readonly #signal: AbortSignal;
  readonly #log: Logger;
  readonly #running = new Map<string, Running>();

  constructor(signal: AbortSignal, log: Logger) {
    this.#signal = signal;
    this.#log = log;
  }

  /** Starts the tasks that are new, restarts those whose spec has changed, and stops those that are not listed. */
  run(tasks: Task[]): void {
    const names = new Set(tasks.map(({ name }) => name));
    for (const [name, running] of this.#running) if (!names.has(name)) stop(running);
    for (const task of tasks) {
      const before = this.#running.get(task.name);
      const specHash = digest(JSON.stringify([task.spec]), 64);
      if (before?.specHash === specHash && before.isWanted) continue;
      if (before) stop(before);
      const running: Running = { specHash, isWanted: true };
      running.ended = this.#runWithRestarts(task.name, task.run, running, before?.ended);
      this.#running.set(task.name, running);
    }
  }

  /** Resolves once the supervisor's own signal has aborted and every task has ended. */
  async ended(): Promise<void> {
    await untilAborted(this.#signal);
    await Promise.all([...this.#running.values()].map(({ ended }) => ended));
  }

  async #runWithRestarts(name: string, run: Task["run"], running: Running, predecessor?: Promise<void>): Promise<void> {
    await predecessor;
    for (let isFirst = true; running.isWanted && !this.#signal.aborted; isFirst = false) {
      running.controller = linkedAbort(this.#signal);
      const { signal } = running.controller;
      if (!isFirst) await pause(RESTART_MS, signal);
      if (signal.aborted) return;
      await run(signal).catch((error) => this.#log.error(`${name} failed: ${messageOf(error)}`));
      running.controller.abort();
    }
  }
}

function stop(running: Running): void {
  running.isWanted = false;
  running.controller?.abort();
}
