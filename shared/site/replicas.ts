import { Notifier, pause } from "../async/mod.ts";
import { type Bus, collectReports } from "../bus/mod.ts";
import type { Logger } from "../diagnostics/mod.ts";
import type { Report } from "../protocol/report.ts";

/** One function at one link, or for the cluster as a whole, as this process runs it. */
export interface Member {
  function: string;
  link?: string;
  /** Stands for its config and its code. */
  revision: string;
  /** Has every key woken again. */
  rewind(): Promise<void>;
}

const ROLL_CALL_MS = 2000;
const IDLE_MS = 3_600_000;

/**
 * Replicas share their events, so one with an older config or release takes some of the keys that a change has woken,
 * and leaves them as they were. This wakes every key again once the last such replica has changed or gone.
 */
export class Replicas {
  readonly #bus: Bus;
  readonly #cluster: string;
  readonly #log: Logger;
  readonly #members = new Set<Member>();
  /** The members, by ID, that another replica has run differently since their last rewind. It outlasts a reload. */
  readonly #disputed = new Set<string>();
  readonly #calls = new Notifier();
  #isCalled = false;

  constructor(bus: Bus, cluster: string, log: Logger) {
    this.#bus = bus;
    this.#cluster = cluster;
    this.#log = log;
  }

  get revisions(): Record<string, string> {
    return Object.fromEntries([...this.#members].map((member) => [idOf(member), member.revision]));
  }

  /** Returns the function by which it leaves. */
  join(member: Member): () => void {
    this.#members.add(member);
    this.#callRoll();
    return () => this.#members.delete(member);
  }

  /** Takes another replica's roll call, to which this one's answer may come too late. */
  hear(revisions: Record<string, string>): void {
    const differing = [...this.#members].filter((member) => differs({ revisions, links: [] }, member));
    this.#dispute(differing);
    if (differing.length > 0) this.#callRoll();
  }

  #callRoll(): void {
    this.#isCalled = true;
    this.#calls.send();
  }

  #dispute(members: Member[]): void {
    if (members.length > 0 && !this.#hasDispute) {
      this.#log.info("another replica runs another config or release; all keys are woken when that has ended");
    }
    for (const member of members) this.#disputed.add(idOf(member));
  }

  get #hasDispute(): boolean {
    return [...this.#members].some((member) => this.#disputed.has(idOf(member)));
  }

  /** It sends nothing while all replicas agree. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      if (this.#isCalled || this.#hasDispute) {
        this.#isCalled = false;
        await this.#compare(signal);
        await pause(ROLL_CALL_MS, signal);
      } else {
        await this.#calls.wait(IDLE_MS, signal);
      }
    }
  }

  async #compare(signal: AbortSignal): Promise<void> {
    const reports = await collectReports(this.#bus, this.#cluster, signal, { key: "", revisions: this.revisions });
    // This process answers too, so the bus is away.
    if (reports.length === 0) return this.#callRoll();
    const members = [...this.#members];
    const differing = members.filter((member) => reports.some((report) => differs(report, member)));
    this.#dispute(differing);
    const agreed = members.filter((member) => this.#disputed.has(idOf(member)) && !differing.includes(member));
    await Promise.all(
      agreed.map((member) => {
        this.#disputed.delete(idOf(member));
        return member.rewind().catch(() => this.#disputed.add(idOf(member)));
      }),
    );
  }
}

function differs({ revisions, links }: Pick<Report, "revisions" | "links">, member: Member): boolean {
  if (!revisions) return member.link === undefined || links.some(({ name }) => name === member.link);
  return (revisions[idOf(member)] ?? member.revision) !== member.revision;
}

function idOf(member: Member): string {
  return `${member.function} ${member.link ?? ""}`;
}
