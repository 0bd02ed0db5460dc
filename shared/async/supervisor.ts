import { type Logger, messageOf } from "../diagnostics/mod.ts";
import { linkedAbort, pause, untilAborted } from "./signals.ts";

export interface Task {
  name: string;
  /** All that the task depends on, as JSON. It is restarted when this changes, and only then. */
  spec?: unknown;
  /** Runs until the signal aborts. */
  run(signal: AbortSignal): Promise<void>;
}

interface Running {
  spec: string | undefined;
  controller: AbortController;
  ended: Promise<void>;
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
    for (const [name, { controller }] of this.#running) if (!names.has(name)) controller.abort();
    for (const task of tasks) {
      const before = this.#running.get(task.name);
      const spec = JSON.stringify(task.spec);
      if (before && before.spec === spec && !before.controller.signal.aborted) continue;
      before?.controller.abort();
      const controller = linkedAbort(this.#signal);
      const ended = this.#runWithRestarts(task, controller.signal, before?.ended);
      this.#running.set(task.name, { spec, controller, ended });
    }
  }

  /** Resolves once the supervisor's own signal has aborted and every task has ended. */
  async ended(): Promise<void> {
    await untilAborted(this.#signal);
    await Promise.all([...this.#running.values()].map(({ ended }) => ended));
  }

  async #runWithRestarts(task: Task, signal: AbortSignal, predecessor?: Promise<void>): Promise<void> {
    await predecessor;
    while (!signal.aborted) {
      const attempt = linkedAbort(signal);
      await task.run(attempt.signal).catch((error) => this.#log.error(`${task.name} failed: ${messageOf(error)}`));
      attempt.abort();
      await pause(RESTART_MS, signal);
    }
  }
}
