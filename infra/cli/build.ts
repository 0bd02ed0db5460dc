import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../../shared/config/mod.ts";
import { messageOf, UsageError } from "../../shared/diagnostics/mod.ts";
import { unknownWord } from "../../shared/diagnostics/spelling.ts";
import { isDnsLabel } from "../../shared/k8s/mod.ts";
import { digest } from "../../shared/protocol/mod.ts";
import { type NamedFunction, runsFor, sideOf } from "../../shared/routing/mod.ts";
import { bundleFunction, NOTICES_FILE, PLATFORMS } from "../hosting/build/mod.ts";
import { loadFunction } from "../hosting/load-functions.ts";
import { defineCommand } from "./command.ts";
import { CONFIG_OPTIONS, configIfAny } from "./config-options.ts";

export default defineCommand({
  summary: "Bundle one function, with all that a platform deploys it with",
  usage: "podferry build FUNCTION --target knative|openfaas|deno --out DIR [options]",
  example: "podferry build pod-forward --target knative --out out --image registry.example/pod-forward:1",
  positionals: ["FUNCTION"],
  options: {
    ...CONFIG_OPTIONS,
    target: { type: "string", value: "PLATFORM", help: Object.keys(PLATFORMS).join(", ") },
    out: { type: "string", short: "o", value: "DIR", help: "Where the files go" },
    image: { type: "string", value: "IMAGE", help: "The image's name (default: dev.local/FUNCTION:DIGEST)" },
    namespace: { type: "string", short: "n", value: "NAME", default: "podferry", help: "Of the manifests" },
    cluster: { type: "string", value: "NAME", help: "The cluster that it works on, where its side has several" },
  },

  async run({ flags, positionals: [name = ""] }) {
    const { target: platform, out, namespace } = flags;
    const platforms = Object.keys(PLATFORMS);
    if (!platform) throw new UsageError(`give --target with one of ${platforms.join(", ")}`);
    const target = Object.hasOwn(PLATFORMS, platform) ? PLATFORMS[platform] : undefined;
    if (!target) throw new UsageError(`--target: ${unknownWord("platform", platform, platforms)}`);
    if (!out) throw new UsageError("give --out with a folder for the files");
    if (!isDnsLabel(namespace)) throw new UsageError(`--namespace must be a DNS label, not "${namespace}"`);
    if (flags.image !== undefined && !/^[a-z0-9][\w./:@-]*$/.test(flags.image)) {
      throw new UsageError(`--image must be a name such as registry.example/app:1, not "${flags.image}"`);
    }
    const config = configIfAny(flags);
    const fn = await loadFunction(name, config);
    if (fn.endpoint) throw new UsageError(`${fn.name} has only a url, and so no code to build: give it a module`);
    const site = config && { config, cluster: chooseCluster(config, fn, flags.cluster) };
    if (!site) console.error("There is no config here, so the files hold none. Give --config to have it written.");
    if (fn.definition.writes && !fn.definition.uses) {
      console.error(`${fn.name} has no "uses", so its RBAC lets it write nothing: list there what it writes.`);
    }

    const { code, notices } = await bundleFunction(fn);
    const image = flags.image ?? `dev.local/${fn.name}:${digest(code, 12)}`;
    const { files, steps } = target({ fn, image, namespace, site });
    write(out, { "function.mjs": code, [NOTICES_FILE]: notices, ...files });
    console.error(`\nTo deploy it, in ${out}:\n${steps.map((step) => `  ${step}`).join("\n")}`);
  },
});

function chooseCluster({ links }: Config, fn: NamedFunction, chosen: string | undefined): string {
  const { name, definition } = fn;
  const side = sideOf(definition);
  const clusters = [...new Set(links.filter((link) => runsFor(fn, link)).map((link) => link[side]))];
  const cluster = chosen ?? clusters[0];
  if (cluster === undefined) throw new UsageError(`the config has no link for ${name} to work on`);
  if (!clusters.includes(cluster)) throw new UsageError(`--cluster: ${unknownWord(side, cluster, clusters)}`);
  if (!chosen && clusters.length > 1) console.error(`These files are for ${cluster}. --cluster names another ${side}.`);
  return cluster;
}

function write(folder: string, files: Record<string, string>): void {
  try {
    mkdirSync(folder, { recursive: true });
    for (const [name, text] of Object.entries(files)) {
      writeFileSync(join(folder, name), text);
      console.log(join(folder, name));
    }
  } catch (error) {
    throw new Error(`cannot write to ${folder} (${messageOf(error)}): give --out a folder that you may write to`);
  }
}
