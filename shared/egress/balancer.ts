import type { LinkConfig } from "../policy/mod.ts";
import type { ServiceEntry } from "./addresses.ts";
import type { Backend } from "./route.ts";

/** A lost host's pods stay Ready until its mirrors' leases run out, which takes about a minute. */
const AVOID_MS = 30_000;

/** Spreads a Service's connections over its backends. */
export class Balancer {
  readonly #turns = new WeakMap<ServiceEntry, number>();
  /** By host. */
  readonly #avoidedUntil = new Map<string, number>();

  /** The order in which to try them: from the next one on, with those on an avoided host last. */
  order(service: ServiceEntry, backends: Backend[]): Backend[] {
    const now = performance.now();
    const isAvoided = ({ link }: Backend): boolean => now < (this.#avoidedUntil.get(link.host) ?? 0);
    const turn = this.#turns.get(service) ?? 0;
    this.#turns.set(service, turn + 1);
    const preferred = backends.filter((backend) => !isAvoided(backend));
    return [...rotated(preferred, turn), ...rotated(backends.filter(isAvoided), turn)];
  }

  /** Spares the next connections the wait for a host that is out of reach. */
  avoid({ host }: LinkConfig): void {
    this.#avoidedUntil.set(host, performance.now() + AVOID_MS);
  }
}

function rotated(backends: Backend[], turn: number): Backend[] {
  const first = turn % (backends.length || 1);
  return [...backends.slice(first), ...backends.slice(0, first)];
}
