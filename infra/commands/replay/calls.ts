import { messageOf } from "../../../shared/diagnostics/mod.ts";
import { type CloudEvent, Refusal } from "../../../shared/protocol/mod.ts";
import type { Instance } from "../../../shared/routing/mod.ts";
import { type Environment, invoke } from "../../../shared/runtime/mod.ts";
import { originOf } from "../../hosting/modules/mod.ts";
import type { Placed, Routes } from "./routes.ts";
import type { Write, WriteListener } from "./writes.ts";

export interface WakeUp {
  instance: Instance;
  key: string;
  event: CloudEvent;
}

/** Makes the environment of a call. All writes in it must be told. */
export type Stage = (instance: Instance, tell: WriteListener) => Environment;

export interface Audience {
  onWrite(write: Write, cause: WakeUp): Promise<void>;
  onFailure(cause: WakeUp, message: string): void;
}

/** Calls a function, one key at a time, and keeps count. */
export class Calls {
  readonly counts = { calls: 0, writes: 0, failures: 0 };
  /** The keys whose last call waited or was refused, by `idOf`. */
  readonly unsettled = new Map<string, WakeUp & { why: string }>();
  readonly #routes: Routes;
  readonly #audience: Audience;
  readonly #environments = new Map<Instance, Environment>();
  readonly #stage: Stage;
  #current?: WakeUp;

  constructor(routes: Routes, stage: Stage, audience: Audience) {
    this.#routes = routes;
    this.#stage = stage;
    this.#audience = audience;
  }

  wakeUpsOf(placed: Placed): WakeUp[] {
    const { definition } = this.#routes.fn;
    return this.#routes.instancesWokenBy(placed).flatMap((instance) => {
      const event = instance.link ? { ...placed.event, link: instance.link.name } : placed.event;
      try {
        const keys = definition.keys?.(event, this.#environmentOf(instance).link) ?? [event.subject];
        return [...new Set(keys)].map((key) => ({ instance, key, event }));
      } catch (error) {
        this.#fail({ instance, key: event.subject, event }, error);
        return [];
      }
    });
  }

  async call(wakeUp: WakeUp): Promise<void> {
    this.counts.calls++;
    this.#current = wakeUp;
    this.unsettled.delete(idOf(wakeUp));
    const leave = (why: string): void => void this.unsettled.set(idOf(wakeUp), { ...wakeUp, why });
    try {
      const { outcome } = await invoke(this.#environmentOf(wakeUp.instance), wakeUp.key, wakeUp.event);
      if (this.#routes.fn.endpoint) await this.#tell({ verb: "post", object: wakeUp.event.data });
      if (outcome && "waitingFor" in outcome) leave(`waits for ${outcome.waitingFor}`);
    } catch (error) {
      if (error instanceof Refusal) leave(`is refused: ${error.message}`);
      else this.#fail(wakeUp, error);
    }
  }

  /** Tells of a write that the current call has made. */
  readonly #tell: WriteListener = (write) => {
    this.counts.writes++;
    return this.#audience.onWrite(write, this.#current as WakeUp);
  };

  #fail(wakeUp: WakeUp, error: unknown): void {
    this.counts.failures++;
    const origin = originOf(error);
    this.#audience.onFailure(wakeUp, `${messageOf(error)}${origin ? ` (${origin})` : ""}`);
  }

  #environmentOf(instance: Instance): Environment {
    const environment = this.#environments.get(instance) ?? this.#stage(instance, this.#tell);
    this.#environments.set(instance, environment);
    return environment;
  }
}

export function idOf({ instance, key }: WakeUp): string {
  return `${instance.link?.name ?? instance.cluster} ${key}`;
}
