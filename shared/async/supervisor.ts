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

  /** Makes these the tasks that run. */
  run(tasks: Task[]): void {
    const names = new Set(tasks.map(({ name }) => name));
    for (const [name, { controller }] of this.#running) if (!names.has(name)) controller.abort();
    for (const task of tasks) {
      const [before, spec] = [this.#running.get(task.name), JSON.stringify(task.spec)];
      if (before && before.spec === spec && !before.controller.signal.aborted) continue;
      before?.controller.abort();
      const controller = linkedAbort(this.#signal);
      this.#running.set(task.name, { spec, controller, ended: this.#keep(task, controller.signal, before?.ended) });
    }
  }

  /** Resolves once the supervisor's own signal has aborted and every task has ended. */
  async ended(): Promise<void> {
    await untilAborted(this.#signal);
    await Promise.all([...this.#running.values()].map(({ ended }) => ended));
  }

  async #keep(task: Task, signal: AbortSignal, predecessor?: Promise<void>): Promise<void> {
    for (await predecessor; !signal.aborted; await pause(RESTART_MS, signal)) {
      const attempt = linkedAbort(signal);
      await task.run(attempt.signal).catch((error) => this.#log.error(`${task.name} failed: ${messageOf(error)}`));
      attempt.abort();
    }
  }
}
