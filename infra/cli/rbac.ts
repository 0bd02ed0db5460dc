import { stringify } from "yaml";
import type { Config } from "../../shared/config/mod.ts";
import { UsageError } from "../../shared/diagnostics/mod.ts";
import { unknownWord } from "../../shared/diagnostics/spelling.ts";
import { isDnsLabel } from "../../shared/k8s/mod.ts";
import { type NamedFunction, sideOf } from "../../shared/routing/mod.ts";
import { clusterPermissions, functionPermissions, rbacManifests, type Subject } from "../commands/rbac/mod.ts";
import { loadFunctions } from "../hosting/load-functions.ts";
import { defineCommand } from "./command.ts";
import { CONFIG_OPTIONS, configFrom } from "./config-options.ts";

export default defineCommand({
  summary: "Print the least RBAC that podferry needs in a cluster",
  usage: "podferry rbac --cluster NAME [options]",
  example: "podferry rbac --cluster east | kubectl --context east apply -f -",
  options: {
    ...CONFIG_OPTIONS,
    cluster: { type: "string", value: "NAME", help: "The cluster, for every side that it has in the config" },
    function: { type: "string", value: "NAME", help: "Only what this function needs when it is deployed alone" },
    kubelet: { type: "boolean", help: "Allow logs and exec, though this copy of the config does not turn them on" },
    name: { type: "string", value: "NAME", help: "Of the roles and the account (default: podferry[-FUNCTION])" },
    namespace: { type: "string", short: "n", value: "NAME", default: "podferry", help: "Of the service account" },
    user: { type: "string", value: "NAME", help: "Bind this user, and make no service account" },
  },

  async run({ flags }) {
    const { namespace, user, kubelet, name = flags.function ? `podferry-${flags.function}` : "podferry" } = flags;
    for (const [flag, value] of Object.entries({ name, namespace })) {
      if (!isDnsLabel(value)) throw new UsageError(`--${flag} must be a DNS label, not "${value}"`);
    }
    const config = configFrom(flags);
    const cluster = chooseCluster(config, flags.cluster);
    const functions = await loadFunctions(config);
    const alone = flags.function === undefined ? undefined : chooseFunction(functions, flags.function, config, cluster);
    for (const { name: silent, definition } of alone ? [alone] : functions) {
      if (definition.writes && !definition.uses) console.error(`${silent} may write nothing until it has "uses".`);
    }

    const permissions = alone
      ? functionPermissions(alone)
      : clusterPermissions(config, functions, cluster, { kubelet });
    const subject: Subject = user ? { kind: "User", name: user } : { kind: "ServiceAccount", namespace, name };
    const account = [
      { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } },
      { apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace, name } },
    ];
    const manifests = [...(user ? [] : account), ...rbacManifests(permissions, name, subject)];
    process.stdout.write(manifests.map((each) => stringify(each, { aliasDuplicateObjects: false })).join("---\n"));
  },
});

function chooseCluster({ links }: Config, name: string | undefined): string {
  const linked = [...new Set(links.flatMap(({ tenant, host }) => [tenant, host]))];
  if (name === undefined) throw new UsageError(`give --cluster with one of the linked clusters: ${linked.join(", ")}`);
  if (!linked.includes(name)) throw new UsageError(`--cluster: ${unknownWord("linked cluster", name, linked)}`);
  return name;
}

function chooseFunction(functions: NamedFunction[], name: string, { links }: Config, cluster: string): NamedFunction {
  const fn = functions.find((each) => each.name === name);
  const names = functions.map((each) => each.name);
  if (!fn) throw new UsageError(`--function: ${unknownWord("function", name, names)}`);
  const side = sideOf(fn.definition);
  if (links.some((link) => link[side] === cluster)) return fn;
  throw new UsageError(`${name} runs on a ${side}, and ${cluster} is the ${side} of no link`);
}
