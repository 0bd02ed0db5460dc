import { sameKind } from "../k8s/mod.ts";
import type { Link } from "../policy/mod.ts";
import type { CloudEvent, Side } from "../protocol/mod.ts";
import { instancesOf, lanesThatWake } from "../routing/instances.ts";
import { FUNCTION_DEFAULTS, type NamedFunction } from "../routing/mod.ts";
import { invoke } from "../runtime/dispatch.ts";
import type { SyncFunction } from "../sdk/mod.ts";
import type { Contents, Effects, Harness, HarnessOptions } from "./harness.ts";
import { MemoryLink } from "./memory-link.ts";
import { recorded } from "./record.ts";

export const DEFAULT_LINK: Omit<Link, "name"> = {
  tenant: "dev",
  host: "east",
  ids: { tenant: "dev-id", host: "east-id" },
  apiServer: "https://dev.example:6443",
  nodes: { name: "{node}", labels: {}, onHostLoss: "evict" },
  pods: {
    tolerations: [],
    security: "baseline",
    volumes: [],
    placement: "scheduler",
    placementTimeoutMs: 120_000,
    patchAnnotation: false,
    systemDaemonSets: false,
  },
};

/** Sets a function up for a unit test, which needs no cluster and no NATS. */
export function createHarness(definition: SyncFunction, options: HarnessOptions = {}): Harness {
  const terms = { ...DEFAULT_LINK, ...options.link };
  const link: Link = { ...terms, name: `${terms.tenant}:${terms.host}` };
  const { on, writes, perLink } = definition;
  const fn: NamedFunction = { name: "test", version: "", definition, ...FUNCTION_DEFAULTS };
  const instances = instancesOf(fn, [link]);
  const memory = new MemoryLink(link, instances, options.now ?? (() => new Date()));
  for (const side of ["tenant", "host"] as const) for (const object of options[side] ?? []) memory.put(side, object);

  const wake = async (side: Side, sent: CloudEvent): Promise<Effects> => {
    const effects: Effects = { calls: [], writes: [], emitted: [], retracted: [], logs: [] };
    const instance = instances.findLast((each) => lanesThatWake(each, side, sent.data).length > 0);
    if (!instance || !on.some((trigger) => trigger.side === side && sameKind(trigger, sent.data))) return effects;
    const watched = { ...fn, definition: { on, writes, perLink, handle: recorded(definition, effects) } };
    const environment = memory.environmentFor({ ...instance, fn: watched });
    const event = instance.link ? { ...sent, link: link.name } : sent;
    for (const key of new Set(definition.keys?.(event, environment.link) ?? [event.subject])) {
      effects.calls.push({ key, outcome: (await invoke(environment, key, event)).outcome });
    }
    return effects;
  };
  const contents = (side: Side): Contents => ({
    get: (kind, name) => memory.contents(side).get(kind, name),
    list: (kind, query = {}) => memory.contents(side).list(kind, query),
  });
  return {
    link,
    tenant: contents("tenant"),
    host: contents("host"),
    change: async (side, object) => wake(side, memory.put(side, object)),
    delete: async (side, object) => wake(side, memory.remove(side, object)),
  };
}
