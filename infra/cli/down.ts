import type { Config } from "../../shared/config/mod.ts";
import { UsageError } from "../../shared/diagnostics/mod.ts";
import { isDnsLabel } from "../../shared/k8s/mod.ts";
import {
  clearStreams,
  type DownOptions,
  type LinkClusters,
  takeDown,
  takeDownAll,
  takeDownRefused,
} from "../commands/down/mod.ts";
import { readLinks, SCOPE_OPTIONS, Scope } from "../commands/inspect/mod.ts";
import { remark } from "../commands/terminal/mod.ts";
import { defineCommand } from "./command.ts";
import { CONFIG_OPTIONS, configFrom } from "./config-options.ts";

export default defineCommand({
  summary: "List what podferry made for a link, or remove it",
  usage: "podferry down --link TENANT:HOST | --all [--yes] [--volumes] [options]",
  example: "podferry down --link dev:east --yes",
  options: {
    ...CONFIG_OPTIONS,
    link: {
      type: "string",
      value: "TENANT:HOST",
      help: "The link, which need no longer be in the config (default: that of --tenant and --host)",
    },
    all: { type: "boolean", help: "Every link of the config, and every Link object" },
    yes: { type: "boolean", help: "Remove what is listed, and the link's streams if NATS answers" },
    volumes: { type: "boolean", help: "Also remove the claims on the host, with their data, and their stand-ins" },
    cluster: SCOPE_OPTIONS.cluster,
  },

  async run({ flags, signal }) {
    if (flags.all && flags.link) throw new UsageError("give --link or --all, not both");
    const options = { ...flags, signal };
    if (flags.all) return takeDownAll(configFrom(flags), options);
    const { config, refused, failure } = await readLinks(configFrom(flags), flags.cluster);
    if (failure) remark(`Only the file's own links count, since podferry ${failure}`);
    const names = parseLink(flags.link ?? (config.file === undefined ? config.links[0]?.name : undefined));
    const link = refused.find(({ tenant }) => tenant.name === names.tenant && names.host === config.linksFrom?.cluster);
    await (link ? takeDownRefused(config, link, options) : takeDown(config, names, options));
    await clearStreams(scopeOf(config, options), [`${names.tenant}:${names.host}`], flags.yes ?? false);
  },
});

/** `--cluster` may name the tenant of a refused Link, which is no cluster of the config. */
function scopeOf(config: Config, { cluster }: DownOptions): Scope {
  return new Scope(config, { cluster: cluster?.filter((name) => Object.hasOwn(config.clusters, name)) });
}

function parseLink(text: string | undefined): LinkClusters {
  const [tenant = "", host = "", ...rest] = text?.split(":") ?? [];
  if (isDnsLabel(tenant) && isDnsLabel(host) && tenant !== host && rest.length === 0) return { tenant, host };
  if (text === undefined)
    throw new UsageError("say which link, with --link TENANT:HOST, such as dev:east, or give --all");
  throw new UsageError(`--link takes the names of two clusters as TENANT:HOST, such as dev:east, not "${text}"`);
}
