import { Notifier } from "../async/mod.ts";
import { ask, type Bus } from "../bus/mod.ts";
import { linkLane, type Side } from "../protocol/mod.ts";
import { HEARTBEAT, type Heartbeat } from "../protocol/operations.ts";

/** A side whose bridge has not answered is unset. */
export type Beats = Record<Side, Heartbeat | undefined>;

/** A link's entry lasts as long as one of its monitors does. */
const byBus = new WeakMap<Bus, Map<string, WeakRef<Heartbeats>>>();

/** Asks one link's bridges for their heartbeats. Where a process runs both sides, they ask together. */
export class Heartbeats {
  /** Sent when one side has found the link in another state, so that the other need not wait for its timer. */
  readonly news = new Notifier();
  readonly #bus: Bus;
  readonly #link: { name: string };
  #asking?: Promise<Beats>;

  static of(bus: Bus, link: string): Heartbeats {
    const byLink = byBus.get(bus) ?? new Map<string, WeakRef<Heartbeats>>();
    for (const [name, each] of byLink) if (!each.deref()) byLink.delete(name);
    const heartbeats = byLink.get(link)?.deref() ?? new Heartbeats(bus, link);
    byBus.set(bus, byLink.set(link, new WeakRef(heartbeats)));
    return heartbeats;
  }

  private constructor(bus: Bus, name: string) {
    this.#bus = bus;
    this.#link = { name };
  }

  ask(): Promise<Beats> {
    this.#asking ??= Promise.all([this.#of("tenant"), this.#of("host")]).then(([tenant, host]) => {
      this.#asking = undefined;
      return { tenant, host };
    });
    return this.#asking;
  }

  #of(side: Side): Promise<Heartbeat | undefined> {
    return ask(this.#bus, linkLane(this.#link, side), HEARTBEAT, {}, { attempts: 1 }).catch(() => undefined);
  }
}
