// What a schedule starts from: a host, the tenants that share it, their links, and the functions that run.
import { BUILT_INS } from "../../infra/hosting/built-ins.ts";
import type { Config } from "../../shared/config/mod.ts";
import { resolveConfig } from "../../shared/config/resolve-config.ts";
import type { Link } from "../../shared/policy/mod.ts";
import { type Consumer, SIDES } from "../../shared/protocol/mod.ts";
import {
  consumersOf,
  FUNCTION_DEFAULTS,
  type Instance,
  instancesOf,
  type NamedFunction,
  type RoutingTable,
  routingTable,
  withParts,
} from "../../shared/routing/mod.ts";
import type { SyncFunction } from "../../shared/sdk/mod.ts";
import { listedKinds, listedSync } from "../../shared/sdk/sync/listed-sync.ts";
import { CLASS_NAMES } from "./storage.ts";
import { WIDGET } from "./widget.ts";

export const HOST = "host";
/** Each tenant's objects hold its name, and nothing else does, so a search for the name shows a mix-up. */
export const TENANTS = ["amber", "cobalt"];
/** The tenants use the same names for their namespace and for all that is in it. */
export const NAMESPACE_NAME = "apps";
export const NODE_NAME = "node";

/** What one schedule plays. What it leaves out costs it no time. */
export interface Features {
  links: 1 | 2;
  pods: boolean;
  widgets: boolean;
  /** Claims come with pods of their own. */
  claims?: boolean;
  /** With pods: Services, which are copied for those pods, or all of them. */
  services?: "for pods" | "all";
}

export function hasPods({ pods, claims = false }: Features): boolean {
  return pods || claims;
}

export interface Setting {
  features: Features;
  links: Link[];
  functions: NamedFunction[];
  consumers: { instance: Instance; consumer: Consumer }[];
  /** By cluster. */
  tables: Map<string, RoutingTable>;
}

/** Nothing simulated has tokens or Events. */
const LEFT_OUT = ["token-issue", "event-reflect", "claim-events"];

const settings = new Map<string, Setting>();

export function settingFor(features: Features): Setting {
  const key = JSON.stringify(features);
  const setting = settings.get(key) ?? newSetting(features);
  settings.set(key, setting);
  return setting;
}

function newSetting(features: Features): Setting {
  const links = linksFor(features);
  const functions = functionsFor(features, links);
  const instances = functions.flatMap((fn) => instancesOf(fn, links));
  const consumers = instances.flatMap((instance) => consumersOf(instance).map((consumer) => ({ instance, consumer })));
  const clusters = new Set(SIDES.flatMap((side) => links.map((link) => link[side])));
  const tables = new Map([...clusters].map((cluster) => [cluster, routingTable(cluster, links, functions)]));
  return { features, links, functions, consumers, tables };
}

function linksFor(features: Features): Link[] {
  const tenants = TENANTS.slice(0, features.links);
  const sync = features.widgets ? [{ ...WIDGET, from: "tenant" }] : undefined;
  const storage = features.claims ? { classes: Object.values(CLASS_NAMES) } : undefined;
  const network = features.services === "all" ? (index: number) => ({ serviceRange: `10.${index}.0.0/16` }) : undefined;
  const written = {
    clusters: Object.fromEntries([HOST, ...tenants].map((name) => [name, {}])),
    links: tenants.map((tenant, index) => ({ tenant, host: HOST, sync, storage, network: network?.(index) })),
  };
  const config = resolveConfig(written, "/", []) as Config;
  return config.links.map((link) => ({
    ...link,
    ids: { tenant: `${link.tenant}-id`, host: `${HOST}-id` },
    apiServer: `https://${link.tenant}.example`,
  }));
}

function functionsFor(features: Features, links: Link[]): NamedFunction[] {
  const forPods = Object.keys(BUILT_INS).filter((name) => !LEFT_OUT.includes(name));
  const definitions = new Map<string, SyncFunction>();
  for (const name of hasPods(features) ? forPods : ["namespace-sync"])
    definitions.set(name, BUILT_INS[name] as SyncFunction);
  for (const [name, listed] of listedKinds(links)) definitions.set(name, listedSync(listed));
  return [...definitions].flatMap(([name, definition]) =>
    withParts({ name, definition, version: "1", ...FUNCTION_DEFAULTS }),
  );
}
