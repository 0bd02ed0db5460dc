import type { Config } from "../../shared/config/mod.ts";
import { messageOf, UsageError } from "../../shared/diagnostics/mod.ts";
import { unknownWord } from "../../shared/diagnostics/spelling.ts";
import { isDnsLabel, keyOf, NODE } from "../../shared/k8s/mod.ts";
import { KubeClient, UnreachableError } from "../../shared/kube/mod.ts";
import { ANNOTATION, type Side } from "../../shared/protocol/mod.ts";
import { hostRemnants, needsWrite, type Remnant, remove, tenantRemnants } from "../commands/down/mod.ts";
import { counted } from "../commands/terminal/mod.ts";
import { printable } from "../up/printable.ts";
import { defineCommand } from "./command.ts";
import { CONFIG_OPTIONS, configFrom } from "./config-options.ts";

type Ends = Record<Side, string>;
type Clients = Partial<Record<Side, KubeClient>>;

const say = (line: string): void => console.error(printable(line));

export default defineCommand({
  summary: "List what podferry made for a link, or remove it",
  usage: "podferry down --link TENANT:HOST [--yes] [--volumes] [options]",
  example: "podferry down --link dev:east --yes",
  options: {
    ...CONFIG_OPTIONS,
    link: {
      type: "string",
      value: "TENANT:HOST",
      help: "The link, which need no longer be in the config (default: that of --tenant and --host)",
    },
    yes: { type: "boolean", help: "Remove what is listed" },
    volumes: { type: "boolean", help: "Also remove the volume claims on the host, with their data" },
    cluster: { type: "string", multiple: true, value: "NAME", help: "Only on this cluster's side" },
  },

  async run({ flags, signal }) {
    const config = configFrom(flags);
    const link = flags.link ?? (config.file === undefined ? config.links[0]?.name : undefined);
    const ends = parseLink(link);
    const clients = connect(config, ends, flags.cluster);
    const remnants = await survey(clients, ends, flags.volumes ?? false);
    if (remnants.length === 0) {
      const reversed = config.links.find(({ tenant, host }) => tenant === ends.host && host === ends.tenant);
      return say(`Nothing is left of ${link}.${reversed ? ` Did you mean ${reversed.name}?` : ""}`);
    }
    for (const remnant of remnants) console.log(printable(describe(remnant)));
    if (!remnants.some(needsWrite)) return say("Nothing is to be removed: all of these stay.");
    await warnOfStrangers(clients, remnants);
    if (config.links.some(({ name }) => name === link)) {
      say(
        `Stop any podferry that serves ${link}${config.file ? ", or take that out of its config" : ""}: it would make these again.`,
      );
    }
    if (!flags.yes) return say("Nothing was changed. Add --yes to remove these, but for those that stay.");

    let failures = 0;
    for (const remnant of remnants) {
      if (signal.aborted) throw new Error("interrupted; run it again to remove the rest");
      await remove(remnant).catch((error) => {
        failures++;
        say(`Cannot remove ${remnant.object.kind} ${keyOf(remnant.object.metadata)}: ${messageOf(error)}`);
      });
    }
    if (failures > 0) throw new Error(`${counted(failures, "object")} could not be removed; it is safe to try again`);
    say("Done. The clusters end the pods by themselves, which may take a tenant two minutes.");
  },
});

function parseLink(text: string | undefined): Ends {
  const [tenant = "", host = "", ...rest] = text?.split(":") ?? [];
  if (isDnsLabel(tenant) && isDnsLabel(host) && tenant !== host && rest.length === 0) return { tenant, host };
  if (text === undefined) throw new UsageError("say which link, with --link TENANT:HOST, such as dev:east");
  throw new UsageError(`--link takes the names of two clusters as TENANT:HOST, such as dev:east, not "${text}"`);
}

function connect({ clusters }: Config, ends: Ends, chosen: string[] = Object.values(ends)): Clients {
  const clients: Clients = {};
  for (const name of chosen) {
    const side = (["tenant", "host"] as const).find((each) => ends[each] === name);
    if (!side) throw new UsageError(`--cluster: "${name}" is neither ${ends.tenant} nor ${ends.host}`);
    const cluster = Object.hasOwn(clusters, name) ? clusters[name] : undefined;
    if (!cluster) {
      const problem = unknownWord("cluster", name, Object.keys(clusters));
      throw new UsageError(`${problem}\nList it under \`clusters\`, or clear the other side alone with --cluster.`);
    }
    clients[side] = KubeClient.connect(cluster);
  }
  return clients;
}

/** Mirrors come first, so that nothing more is scheduled while the host is cleared. */
async function survey({ tenant, host }: Clients, ends: Ends, volumes: boolean): Promise<Remnant[]> {
  try {
    const sides = [
      tenant && tenantRemnants(tenant, ends.host),
      host && hostRemnants(host, ends.tenant, { volumes, warn: say }),
    ];
    return (await Promise.all(sides)).flatMap((remnants) => remnants ?? []);
  } catch (error) {
    if (!(error instanceof UnreachableError && tenant && host)) throw error;
    throw new Error(`${error.message}\nNothing was changed. To clear the other side alone, name it with --cluster.`);
  }
}

/** After a replacement this is as it should be, but a wrong kubeconfig or a shared name looks the same. */
async function warnOfStrangers({ tenant, host }: Clients, remnants: Remnant[]): Promise<void> {
  if (!tenant || !host) return;
  const [tenantId, hostId] = await Promise.all([tenant.id(), host.id()]);
  const strangers = remnants.filter(({ object: { kind, metadata } }) => {
    const peerId = metadata.annotations?.[ANNOTATION.peerId];
    return peerId && peerId !== (kind === NODE.kind ? hostId : tenantId);
  });
  if (strangers.length > 0) say(`${strangers.length} of these are for a different cluster that had the same name.`);
}

function describe({ cluster, object, note }: Remnant): string {
  return `${cluster.name}  ${object.kind} ${keyOf(object.metadata)}${note ? `  (${note})` : ""}`;
}
