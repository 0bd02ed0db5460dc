import type { Link } from "../policy/mod.ts";
import { type Published, SIDES, type Side } from "../protocol/mod.ts";
import { FUNCTION_DEFAULTS, instancesWokenBy, withParts } from "../routing/mod.ts";
import { reconcile, requestsFor } from "../runtime/mod.ts";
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

/** Sets a function up, with its parts, for a unit test that needs no cluster and no NATS. */
export function createHarness(definition: SyncFunction, options: HarnessOptions = {}): Harness {
  const settings = { ...DEFAULT_LINK, ...options.link };
  const link: Link = { ...settings, name: `${settings.tenant}:${settings.host}` };
  const functions = withParts({ name: "test", version: "", definition, ...FUNCTION_DEFAULTS });
  const memory = new MemoryLink(link, functions, options.now ?? (() => new Date()));
  for (const side of SIDES) for (const object of options[side] ?? []) memory.put(side, object);

  const deliver = async (published: Published[]): Promise<Effects> => {
    const effects: Effects = { calls: [], writes: [], emitted: [], retracted: [], logs: [] };
    for (const { lane, event } of published) {
      for (const instance of instancesWokenBy(memory.instances, lane, event.data)) {
        const fn = { ...instance.fn, definition: recorded(instance.fn.definition, effects) };
        const environment = memory.environmentFor({ ...instance, fn });
        for (const request of requestsFor(environment, event)) {
          effects.calls.push({ key: request.key, outcome: (await reconcile(environment, request)).outcome });
        }
      }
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
    change: async (side, object) => deliver(memory.put(side, object)),
    delete: async (side, object) => deliver(memory.remove(side, object)),
  };
}
