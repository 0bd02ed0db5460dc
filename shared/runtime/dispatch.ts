import type { Logger } from "../diagnostics/mod.ts";
import type { CloudEvent } from "../protocol/mod.ts";
import type { Context, Outcome } from "../sdk/mod.ts";
import { Call, NotListed, UNAIDED, type Waking } from "./context/call.ts";
import { emit } from "./context/emit.ts";
import { SideReader } from "./context/reader.ts";
import { ClusterWriter } from "./context/writer.ts";
import type { Environment } from "./environment.ts";

export interface Result {
  outcome: Outcome;
  /** It went by the event's own data or wrote with no precondition, so a newer event must have the last word. */
  isOrderSensitive: boolean;
}

const MOST_RUNS = 6;

/** Calls a function for one key, and again at once for as long as what it read turns out to be out of date. */
export async function invoke(
  environment: Environment,
  key: string,
  event: CloudEvent,
  waking: Waking = UNAIDED,
): Promise<Result> {
  const conflicts = new Set<string>();
  for (let run = 1; ; run++) {
    const call = new Call(environment, run === 1 ? waking : UNAIDED, conflicts);
    try {
      const outcome = await handleInTime(call, key, event);
      if (call.isOutdated && run < MOST_RUNS) continue;
      return { outcome: outcomeOf(outcome, call), isOrderSensitive: !call.readsState || call.writesBlindly };
    } catch (error) {
      if (error instanceof NotListed) return { outcome: { waitingFor: error.message }, isOrderSensitive: false };
      if (!(call.isOutdated || call.hasConflict) || run === MOST_RUNS) throw error;
    } finally {
      call.isOver = true;
    }
  }
}

/** A handler in plain JavaScript may return anything. */
function outcomeOf(returned: unknown, { unknown }: Call): Outcome {
  const { waitingFor, againInMs } = (returned ?? {}) as { waitingFor?: unknown; againInMs?: unknown };
  if (typeof waitingFor === "string") return { waitingFor };
  if (unknown) return { waitingFor: unknown };
  return typeof againInMs === "number" && Number.isFinite(againInMs) ? { againInMs } : undefined;
}

function handleInTime(call: Call, key: string, event: CloudEvent): Promise<unknown> {
  const { definition, timeoutMs } = call.environment.instance.fn;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`it did not finish within ${timeoutMs / 1000} s`)), timeoutMs);
    const handle = async (): Promise<unknown> => definition.handle(event, contextOf(call, key));
    handle()
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

function contextOf(call: Call, key: string): Context {
  const { environment } = call;
  return {
    key,
    link: environment.link,
    get now(): Date {
      return environment.now();
    },
    get log(): Logger {
      return environment.log.child({ key });
    },
    tenant: new SideReader(call, "tenant"),
    host: new SideReader(call, "host"),
    target: new ClusterWriter(call),
    emit: (object) => emit(call, object, object.metadata, object),
    retract: (kind, name) => emit(call, kind, name),
  };
}
