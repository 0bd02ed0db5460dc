import { existsSync } from "node:fs";
import { type Config, configFromFlags, loadConfig, SECTIONS_BY_FLAG } from "../../shared/config/mod.ts";
import { UsageError } from "../../shared/diagnostics/mod.ts";
import { remark } from "../commands/terminal/mod.ts";
import type { Flags } from "./command.ts";

export const CONFIG_OPTIONS = {
  config: {
    type: "string",
    short: "c",
    value: "FILE",
    help: "The config (default: $PODFERRY_CONFIG, else podferry.yaml)",
  },
  tenant: { type: "string", value: "[NAME=]CONTEXT", help: "With --host: one link and no config file" },
  host: { type: "string", value: "[NAME=]CONTEXT", help: "With --tenant: the cluster that lends its nodes" },
  with: {
    type: "string",
    multiple: true,
    value: "FEATURE,…",
    help: `With --tenant: what the link carries beyond pods (${SECTIONS_BY_FLAG.join(", ")})`,
  },
} as const;

export function configFrom(flags: Flags<typeof CONFIG_OPTIONS>, env = process.env): Config {
  const { config, tenant, host } = flags;
  if (tenant === undefined && host === undefined) {
    if (flags.with)
      throw new UsageError(
        '--with goes with --tenant and --host. In a config, give the link a key such as "storage: true"',
      );
    return loadConfig(config ?? (env.PODFERRY_CONFIG || "podferry.yaml"), env);
  }
  if (config !== undefined) throw new UsageError("give either --config, or --tenant and --host, but not both");
  if (tenant === undefined || host === undefined) throw new UsageError("--tenant and --host go together: give both");
  return configFromFlags(flags);
}

/** The config with its Links, for a command that can do without those that cannot be read. */
export async function withLinks(file: Config, chosen?: string[]): Promise<Config> {
  if (!file.linksFrom) return file;
  const { readLinks } = await import("../commands/inspect/read-links.ts");
  const { config, failure } = await readLinks(file, chosen);
  if (failure) remark(`Only the file's own links count, since podferry ${failure}`);
  return config;
}

/** The config of a command that can do without one. A config that a flag or the environment names must exist. */
export function configIfAny(flags: Flags<typeof CONFIG_OPTIONS>, env = process.env): Config | undefined {
  const named = flags.config ?? flags.tenant ?? flags.host ?? flags.with ?? (env.PODFERRY_CONFIG || undefined);
  return named !== undefined || existsSync("podferry.yaml") ? configFrom(flags, env) : undefined;
}
