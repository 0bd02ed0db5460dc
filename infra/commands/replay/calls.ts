import { messageOf } from "../../../shared/diagnostics/mod.ts";
import { type Published, Refusal } from "../../../shared/protocol/mod.ts";
import type { Instance } from "../../../shared/routing/mod.ts";
import { type Environment, type ReconcileRequest, reconcile, requestsFor } from "../../../shared/runtime/mod.ts";
import { originOf } from "../../hosting/modules/mod.ts";
import type { Routes } from "./routes.ts";
import type { Write, WriteListener } from "./writes.ts";

/** A request, and the instance that it is for. */
export interface Call extends ReconcileRequest {
  instance: Instance;
}

/** Makes the environment of a call. It must report each write to the listener. */
export type EnvironmentFactory = (instance: Instance, report: WriteListener) => Environment;

export interface CallObserver {
  onWrite(write: Write, call: Call): Promise<void>;
  onFailure(call: Call, message: string): void;
}

/** Calls a function, one key at a time, and keeps count. */
export class Calls {
  readonly counts = { calls: 0, writes: 0, failures: 0 };
  /** The keys whose last call waited or was refused, by `idOf`. */
  readonly unsettled = new Map<string, Call & { why: string }>();
  readonly #routes: Routes;
  readonly #observer: CallObserver;
  readonly #environments = new Map<Instance, Environment>();
  readonly #makeEnvironment: EnvironmentFactory;
  #current?: Call;

  constructor(routes: Routes, makeEnvironment: EnvironmentFactory, observer: CallObserver) {
    this.#routes = routes;
    this.#makeEnvironment = makeEnvironment;
    this.#observer = observer;
  }

  callsFor(published: Published): Call[] {
    const { event } = published;
    return this.#routes.instancesWokenBy(published).flatMap((instance) => {
      try {
        return requestsFor(this.#environmentOf(instance), event).map((request) => ({ ...request, instance }));
      } catch (error) {
        this.#fail({ instance, key: event.subject, event }, error);
        return [];
      }
    });
  }

  async make(call: Call): Promise<void> {
    this.counts.calls++;
    this.#current = call;
    this.unsettled.delete(idOf(call));
    const leave = (why: string): void => {
      this.unsettled.set(idOf(call), { ...call, why });
    };
    try {
      const { outcome } = await reconcile(this.#environmentOf(call.instance), call);
      if (this.#routes.fn.endpoint) await this.#report({ verb: "post", object: call.event.data });
      if (outcome && "waitingFor" in outcome) leave(`waits for ${outcome.waitingFor}`);
    } catch (error) {
      if (error instanceof Refusal) leave(`is refused: ${error.message}`);
      else this.#fail(call, error);
    }
  }

  /** Reports a write that the current call has made. */
  readonly #report: WriteListener = (write) => {
    this.counts.writes++;
    return this.#observer.onWrite(write, this.#current as Call);
  };

  #fail(call: Call, error: unknown): void {
    this.counts.failures++;
    const origin = originOf(error);
    this.#observer.onFailure(call, `${messageOf(error)}${origin ? ` (${origin})` : ""}`);
  }

  #environmentOf(instance: Instance): Environment {
    const environment = this.#environments.get(instance) ?? this.#makeEnvironment(instance, this.#report);
    this.#environments.set(instance, environment);
    return environment;
  }
}

export function idOf({ instance, key }: Call): string {
  return `${instance.link?.name ?? instance.cluster} ${key}`;
}
