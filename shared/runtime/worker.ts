import { BusUnavailable, type Stored } from "../bus/mod.ts";
import { messageOf } from "../diagnostics/mod.ts";
import { retryAfterMs } from "../k8s/mod.ts";
import { type CloudEvent, isDeletion, type Lane } from "../protocol/mod.ts";
import { runsPerLink } from "../routing/mod.ts";
import type { Outcome } from "../sdk/mod.ts";
import { type Cause, isSameMessage, UNAIDED, type Waking } from "./context/call.ts";
import { invoke } from "./dispatch.ts";
import type { Environment } from "./environment.ts";
import { Retries } from "./retries.ts";
import { SharedReads } from "./shared-reads.ts";
import { WorkQueue } from "./work-queue.ts";

/** Past what they can count, both NATS and Node's timers would not wait at all. */
const LONGEST_DELAY_MS = 24 * 86_400_000;

/** How a delivery is answered. */
export interface Receipt {
  ack(): void;
  again(delayMs: number): void;
  isRepeat?(): boolean;
}

/** Told how each call ended. */
export type CallListener = (call: {
  result: "done" | "waiting" | "failed";
  milliseconds: number;
  event: CloudEvent;
  isRepeat: boolean;
}) => void;

interface WakeUp extends Cause {
  event: CloudEvent;
  receipt: Receipt;
  /** It has just come from the stream, and so was the newest a moment ago. */
  isFresh: boolean;
  moment: number;
}

/** Runs one function at one instance: it turns events into calls, and calls' outcomes into acks and retries. */
export class Worker {
  readonly environment: Environment;
  readonly retries = new Retries();
  onCall?: CallListener;
  readonly #queue: WorkQueue<WakeUp>;
  readonly #reads = new SharedReads();
  readonly #wantsEvery: boolean;
  #stopped = false;

  /** `hasNeighbours` says whether other links write to the same host. A burst then keeps the queue there shorter. */
  constructor(environment: Environment, hasNeighbours = (): boolean => false) {
    const { definition, concurrency } = environment.instance.fn;
    this.environment = environment;
    this.#wantsEvery = definition.delivery === "every";
    // Without keys of its own, a function goes by the event's data, so it must not lose one kind's event to another's.
    const merges = (one: WakeUp, other: WakeUp): boolean =>
      !this.#wantsEvery && (definition.keys !== undefined || isSameSubject(one, other));
    const limit = (): number => (hasNeighbours() ? Math.ceil(concurrency / 2) : concurrency);
    this.#queue = new WorkQueue(limit, merges, (key, batch) => this.#handle(key, batch));
  }

  receive(lane: Lane, stored: Stored, event: CloudEvent, receipt: Receipt): void {
    let keys: string[];
    try {
      keys = this.#keysOf(event);
    } catch (error) {
      receipt.again(this.#failed(event.subject, error));
      return;
    }
    if (keys.length === 0) receipt.ack();
    const shared = keys.length > 1 ? jointReceipt(receipt, keys.length) : receipt;
    const [isFresh, moment] = [!this.#wantsEvery, this.#reads.moment()];
    for (const key of keys) this.#queue.add(key, { lane, stored, event, receipt: shared, isFresh, moment });
  }

  /** Resolves when the call that now runs for the key, if any, has ended. */
  async settled(key: string): Promise<void> {
    await this.#queue.running(key);
  }

  /** Hands back what has not begun, and waits for what has. */
  async stop(): Promise<void> {
    this.#stopped = true;
    for (const { receipt } of this.#queue.clear()) receipt.again(0);
    await this.#queue.idle();
  }

  #keysOf(event: CloudEvent): string[] {
    const { definition } = this.environment.instance.fn;
    // The function gets the original from the cluster's own lane.
    if (event.shared && !runsPerLink(definition)) return [];
    return definition.keys
      ? [...new Set(definition.keys(this.#forPost(event), this.environment.link))]
      : [event.subject];
  }

  async #handle(key: string, batch: WakeUp[]): Promise<void> {
    const current = batch.filter((one) => !batch.some((other) => supersedes(other, one)));
    const began = performance.now();
    let delayMs: number | undefined;
    try {
      // Of two events, one may have been superseded before the other came, or be from before the stream was remade.
      const causes = batch.length === 1 ? batch.filter(({ isFresh }) => isFresh) : [];
      const { moment } = batch.at(-1) as WakeUp;
      const share: Waking["share"] = (what, read) => this.#reads.since(moment, what, read);
      const outcome = await this.#call(key, current.at(-1) as WakeUp, { causes, share });
      this.#tell(outcome && "waitingFor" in outcome ? "waiting" : "done", began, current);
      delayMs = this.#delayAfter(key, outcome);
    } catch (error) {
      this.#tell("failed", began, current);
      delayMs = this.#failed(key, error);
      for (const wakeUp of current) this.#outliveTombstone(key, wakeUp, delayMs);
    }
    for (const { receipt } of batch) {
      if (delayMs === undefined) receipt.ack();
      else receipt.again(delayMs);
    }
  }

  async #call(key: string, { lane, stored, event }: WakeUp, waking: Waking): Promise<Outcome> {
    for (; ; waking = UNAIDED) {
      const { outcome, isOrderSensitive } = await invoke(this.environment, key, this.#forPost(event), waking);
      if (!isOrderSensitive || this.#wantsEvery) return outcome;
      // A faster replica may have handled a newer event before this call ended, and this call must not be the last.
      const newest = await this.environment.state(lane).read(stored.subject);
      const comesAnyway = this.#queue.waitingFor(key).some((next) => isSameSubject(next, { lane, stored }));
      if (!newest?.event || isSameMessage(newest, stored) || comesAnyway) return outcome;
      [stored, event] = [newest, newest.event];
    }
  }

  #tell(result: "done" | "waiting" | "failed", began: number, wakeUps: WakeUp[]): void {
    const { event, receipt } = wakeUps.at(-1) as WakeUp;
    this.onCall?.({ result, milliseconds: performance.now() - began, event, isRepeat: receipt.isRepeat?.() ?? true });
  }

  #delayAfter(key: string, outcome: Outcome): number | undefined {
    if (outcome && "waitingFor" in outcome) return this.retries.note(key, "waiting", outcome.waitingFor).delayMs;
    this.retries.clear(key);
    return outcome ? Math.min(outcome.againInMs, LONGEST_DELAY_MS) : undefined;
  }

  #failed(key: string, error: unknown): number {
    const { delayMs, isNews } = this.retries.note(key, "failing", messageOf(error));
    const isWorthTelling = isNews && !this.#stopped && !(error instanceof BusUnavailable);
    this.environment.log[isWorthTelling ? "warn" : "debug"]({ key }, `${messageOf(error)}; retrying`);
    return Math.min(Math.max(delayMs, retryAfterMs(error)), LONGEST_DELAY_MS);
  }

  /** A tombstone leaves the stream after some minutes, and a deletion that keeps failing must not be forgotten then. */
  #outliveTombstone(key: string, wakeUp: WakeUp, delayMs: number): void {
    if (this.#wantsEvery || !isDeletion(wakeUp.event)) return;
    const retry = async (): Promise<void> => {
      const isGone = !(await this.environment.state(wakeUp.lane).read(wakeUp.stored.subject));
      if (isGone && !this.#stopped)
        this.#queue.add(key, { ...wakeUp, isFresh: false, moment: this.#reads.moment(), receipt: NO_RECEIPT });
    };
    setTimeout(
      () => retry().catch(() => this.#stopped || this.#outliveTombstone(key, wakeUp, delayMs)),
      delayMs + 1000,
    ).unref();
  }

  /** An event of a cluster's own lane names the link that the function runs for. */
  #forPost(event: CloudEvent): CloudEvent {
    const { link } = this.environment;
    return link && event.link !== link.name ? { ...event, link: link.name } : event;
  }
}

const NO_RECEIPT: Receipt = { ack() {}, again() {} };

function isSameSubject(one: Cause, other: Cause): boolean {
  return one.stored.subject === other.stored.subject && one.lane.id === other.lane.id;
}

function supersedes(one: Cause, other: Cause): boolean {
  return isSameSubject(one, other) && one.stored.sequence > other.stored.sequence;
}

/** For an event that wakes several keys: it is settled when all are, and comes again when the first needs it. */
function jointReceipt(receipt: Receipt, keys: number): Receipt {
  let [open, soonestMs] = [keys, Number.POSITIVE_INFINITY];
  const settle = (delayMs = Number.POSITIVE_INFINITY): void => {
    soonestMs = Math.min(soonestMs, delayMs);
    if (--open > 0) return;
    if (Number.isFinite(soonestMs)) receipt.again(soonestMs);
    else receipt.ack();
  };
  return { ack: () => settle(), again: settle, isRepeat: receipt.isRepeat };
}
