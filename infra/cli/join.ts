import { configFromFlags, parseWith } from "../../shared/config/mod.ts";
import { messageOf, UsageError } from "../../shared/diagnostics/mod.ts";
import { isDnsLabel, parseDuration } from "../../shared/k8s/mod.ts";
import { join } from "../commands/join/mod.ts";
import { remark } from "../commands/terminal/mod.ts";
import { defineCommand } from "./command.ts";
import { CONFIG_OPTIONS } from "./config-options.ts";

export default defineCommand({
  summary: "Link a tenant to a host whose podferry follows Link objects, and wait until that is Ready",
  usage: "podferry join --tenant [NAME=]CONTEXT --host [NAME=]CONTEXT [options]",
  example: "podferry join --tenant team-a=kind-team-a --host east --with storage,dns",
  options: {
    tenant: { ...CONFIG_OPTIONS.tenant, help: "The tenant, as an administrator. The Link gets its name" },
    host: { ...CONFIG_OPTIONS.host, help: "The cluster that lends its nodes, and has the Links" },
    with: { ...CONFIG_OPTIONS.with, help: CONFIG_OPTIONS.with.help.replace("With --tenant: what", "What") },
    namespace: { type: "string", short: "n", value: "NAME", default: "podferry", help: "Of the Link and its Secret" },
    server: { type: "string", value: "URL", help: "Where podferry reaches the tenant (default: the context's server)" },
    timeout: { type: "string", value: "DURATION", default: "2m", help: "How long to wait for the Link" },
  },

  async run({ flags, signal }) {
    const { namespace, server } = flags;
    if (!flags.tenant || !flags.host)
      throw new UsageError("give both --tenant and --host, each with a kubeconfig context");
    if (!isDnsLabel(namespace)) throw new UsageError(`--namespace must be a DNS label, not "${namespace}"`);
    if (server !== undefined && !(server.startsWith("https://") && URL.canParse(server))) {
      throw new UsageError("--server must be a URL such as https://HOST:PORT");
    }
    const { clusters, links } = configFromFlags(flags);
    const [tenant, host] = [links[0]?.tenant, links[0]?.host].map((name = "") => ({ name, ...clusters[name] }));
    const options = {
      namespace,
      server,
      keys: parseWith(flags.with),
      timeoutMs: timeoutOf(flags.timeout),
      say: remark,
      signal,
    };
    if (tenant && host) await join(tenant, host, options);
  },
});

function timeoutOf(text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw new UsageError(`--timeout: ${messageOf(error)}`);
  }
}
