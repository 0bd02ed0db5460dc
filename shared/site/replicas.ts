import { Notifier, pause } from "../async/mod.ts";
import { type Bus, collectReports } from "../bus/mod.ts";
import type { Logger } from "../diagnostics/mod.ts";
import { TIMERS } from "../policy/mod.ts";
import type { Report } from "../protocol/report.ts";

/** One function at one link, or for the cluster as a whole, as this process runs it. */
export interface Replicated {
  function: string;
  link?: string;
  /** Stands for its config and its code. */
  revision: string;
  /** Has every key woken again. */
  rewind(): Promise<void>;
}

/**
 * Replicas share their events, so one with an older config or release takes some of the keys that a change has woken,
 * and leaves them as they were. This wakes every key again once the last such replica has changed or gone.
 */
export class Replicas {
  readonly #bus: Bus;
  readonly #cluster: string;
  readonly #log: Logger;
  readonly #workers = new Set<Replicated>();
  /** The workers, by ID, that another replica has run differently since their last rewind. It outlasts a reload. */
  readonly #differing = new Set<string>();
  readonly #wakeUp = new Notifier();
  #isDue = false;

  constructor(bus: Bus, cluster: string, log: Logger) {
    this.#bus = bus;
    this.#cluster = cluster;
    this.#log = log;
  }

  get revisions(): Record<string, string> {
    return Object.fromEntries([...this.#workers].map((worker) => [idOf(worker), worker.revision]));
  }

  /** Returns the function by which it leaves. */
  join(worker: Replicated): () => void {
    this.#workers.add(worker);
    this.#compareSoon();
    return () => this.#workers.delete(worker);
  }

  /** Takes the revisions that another replica sends with its question, to which this one's answer may come too late. */
  hear(revisions: Record<string, string>): void {
    const differing = [...this.#workers].filter((worker) => differs({ revisions, links: [] }, worker));
    this.#markDiffering(differing);
    if (differing.length > 0) this.#compareSoon();
  }

  #compareSoon(): void {
    this.#isDue = true;
    this.#wakeUp.send();
  }

  #markDiffering(workers: Replicated[]): void {
    if (workers.length > 0 && !this.#isAnyDiffering) {
      this.#log.info("another replica runs another config or release; all keys are woken when that has ended");
    }
    for (const worker of workers) this.#differing.add(idOf(worker));
  }

  get #isAnyDiffering(): boolean {
    return [...this.#workers].some((worker) => this.#differing.has(idOf(worker)));
  }

  /** It sends nothing while all replicas agree. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      if (this.#isDue || this.#isAnyDiffering) {
        this.#isDue = false;
        await this.#compare(signal);
        await pause(TIMERS.compareReplicasMs, signal);
      } else {
        await this.#wakeUp.wait(TIMERS.idleReplicasMs, signal);
      }
    }
  }

  async #compare(signal: AbortSignal): Promise<void> {
    const reports = await collectReports(this.#bus, this.#cluster, signal, { key: "", revisions: this.revisions });
    // This process answers too, so the bus is away.
    if (reports.length === 0) return this.#compareSoon();
    const workers = [...this.#workers];
    const differing = workers.filter((worker) => reports.some((report) => differs(report, worker)));
    this.#markDiffering(differing);
    const agreed = workers.filter((worker) => this.#differing.has(idOf(worker)) && !differing.includes(worker));
    await Promise.all(
      agreed.map((worker) => {
        this.#differing.delete(idOf(worker));
        return worker.rewind().catch(() => this.#differing.add(idOf(worker)));
      }),
    );
  }
}

function differs({ revisions, links }: Pick<Report, "revisions" | "links">, worker: Replicated): boolean {
  if (!revisions) return worker.link === undefined || links.some(({ name }) => name === worker.link);
  return (revisions[idOf(worker)] ?? worker.revision) !== worker.revision;
}

function idOf(worker: Replicated): string {
  return `${worker.function} ${worker.link ?? ""}`;
}
