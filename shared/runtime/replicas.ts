import { Pulse, pause } from "../async/mod.ts";
import { type Bus, collectReports, type Report } from "../bus/mod.ts";
import type { Logger } from "../model/mod.ts";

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
  /** The members that another replica has run differently since their last rewind. */
  readonly #disputed = new Set<Member>();
  readonly #calls = new Pulse();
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
    this.callRoll();
    return () => {
      this.#members.delete(member);
      this.#disputed.delete(member);
    };
  }

  callRoll(): void {
    this.#isCalled = true;
    this.#calls.send();
  }

  /** It sends nothing while all replicas agree. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      if (this.#isCalled || this.#disputed.size > 0) {
        this.#isCalled = false;
        await this.#compare(signal);
        await pause(ROLL_CALL_MS, signal);
      } else {
        await this.#calls.wait(IDLE_MS, signal);
      }
    }
  }

  async #compare(signal: AbortSignal): Promise<void> {
    const wasDisputed = this.#disputed.size > 0;
    const question = { key: "", rollCall: wasDisputed ? "differs" : "asks" } as const;
    const reports = await collectReports(this.#bus, this.#cluster, signal, question);
    // This process answers too, so the bus is away.
    if (reports.length === 0) return this.callRoll();
    const agreed: Member[] = [];
    let differing: Report | undefined;
    for (const member of this.#members) {
      const other = reports.find((report) => differs(report, member));
      if (other) this.#disputed.add(member);
      else if (this.#disputed.has(member)) agreed.push(member);
      differing ??= other;
    }
    if (differing && !wasDisputed) {
      this.#log.info(`${differing.process} runs another config or release; all keys are woken when that has ended`);
    }
    await Promise.allSettled(agreed.map((member) => member.rewind().then(() => this.#disputed.delete(member))));
  }
}

function differs({ revisions, links }: Report, member: Member): boolean {
  if (!revisions) return member.link === undefined || links.some(({ name }) => name === member.link);
  return (revisions[idOf(member)] ?? member.revision) !== member.revision;
}

function idOf(member: Member): string {
  return `${member.function} ${member.link ?? ""}`;
}
