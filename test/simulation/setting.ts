// What every schedule starts from: one link, one node, one namespace, and the built-in functions.
import { BUILT_INS } from "../../infra/hosting/built-ins.ts";
import type { Config } from "../../shared/config/mod.ts";
import { resolveConfig } from "../../shared/config/resolve-config.ts";
import { hostNamespace, type Link, type LinkConfig } from "../../shared/policy/mod.ts";
import { FUNCTION_DEFAULTS, instancesOf, type NamedFunction, routingTable } from "../../shared/routing/mod.ts";

const API_SERVER = "https://tenant.example";
const written = { clusters: { tenant: {}, host: {} }, links: [{ tenant: "tenant", host: "host" }] };
const config = resolveConfig(written, "/", []) as Config;

export const NODE_NAME = "node";
export const HOME = { tenant: "apps", host: hostNamespace("tenant", "apps") };
export const LINK: Link = {
  ...(config.links[0] as LinkConfig),
  ids: { tenant: "tenant-id", host: "host-id" },
  apiServer: API_SERVER,
};

/** No simulated pod has tokens or Events. */
export const FUNCTIONS: NamedFunction[] = Object.entries(BUILT_INS)
  .filter(([name]) => name !== "token-issue" && name !== "event-reflect")
  .map(([name, definition]) => ({ name, definition, version: "1", ...FUNCTION_DEFAULTS }));

export const INSTANCES = FUNCTIONS.flatMap((fn) => instancesOf(fn, config.links));
export const PLANS = {
  tenant: routingTable("tenant", config.links, FUNCTIONS),
  host: routingTable("host", config.links, FUNCTIONS),
};
