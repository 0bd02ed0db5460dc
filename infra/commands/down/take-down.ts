// Lists what podferry has made for one link in its two clusters, and removes it if asked to.
import type { Config } from "../../../shared/config/mod.ts";
import { messageOf, UsageError } from "../../../shared/diagnostics/mod.ts";
import { unknownWord } from "../../../shared/diagnostics/spelling.ts";
import { keyOf, NODE } from "../../../shared/k8s/mod.ts";
import { KubeClient, UnreachableError } from "../../../shared/kube/mod.ts";
import { ANNOTATION, type Side } from "../../../shared/protocol/mod.ts";
import { printable } from "../../up/printable.ts";
import { counted, remark } from "../terminal/mod.ts";
import { planHost } from "./plan-host.ts";
import { needsWrite, type PlanItem, remove } from "./plan-item.ts";
import { planTenant } from "./plan-tenant.ts";

export type LinkClusters = Record<Side, string>;
type Clients = Partial<Record<Side, KubeClient>>;

export interface DownOptions {
  yes?: boolean;
  volumes?: boolean;
  cluster?: string[];
  signal: AbortSignal;
}

export async function takeDown(
  config: Config,
  names: LinkClusters,
  { yes, volumes = false, cluster, signal }: DownOptions,
): Promise<void> {
  const link = `${names.tenant}:${names.host}`;
  const clients = connect(config, names, cluster);
  const plan = await survey(clients, names, volumes);
  if (plan.length === 0) {
    const reversed = config.links.find(({ tenant, host }) => tenant === names.host && host === names.tenant);
    return remark(`Nothing is left of ${link} in the clusters.${reversed ? ` Did you mean ${reversed.name}?` : ""}`);
  }
  for (const item of plan) console.log(printable(describe(item)));
  if (!plan.some(needsWrite)) return remark("Nothing is to be removed: all of these stay.");
  await warnOfOtherPeers(clients, plan);
  const isLinkObject = config.clusters[names.tenant]?.secret !== undefined;
  if (isLinkObject || config.links.some(({ name }) => name === link)) {
    const other = isLinkObject ? ", or delete the Link" : ", or take that out of its config";
    remark(`Stop any podferry that serves ${link}${config.file ? other : ""}: it would make these again.`);
  }
  if (!yes) return remark("Nothing was changed. Add --yes to remove these, but for those that stay.");

  let failures = 0;
  for (const item of plan) {
    if (signal.aborted) throw new Error("interrupted; run it again to remove the rest");
    await remove(item).catch((error) => {
      failures++;
      remark(`Cannot remove ${item.object.kind} ${keyOf(item.object.metadata)}: ${messageOf(error)}`);
    });
  }
  if (failures > 0) throw new Error(`${counted(failures, "object")} could not be removed; it is safe to try again`);
  remark("Done. The clusters end the pods by themselves, which may take a tenant two minutes.");
}

function connect({ clusters }: Config, names: LinkClusters, chosen: string[] = Object.values(names)): Clients {
  const clients: Clients = {};
  for (const name of chosen) {
    const side = (["tenant", "host"] as const).find((each) => names[each] === name);
    if (!side) throw new UsageError(`--cluster: "${name}" is neither ${names.tenant} nor ${names.host}`);
    const cluster = Object.hasOwn(clusters, name) ? clusters[name] : undefined;
    if (!cluster) {
      const problem = unknownWord("cluster", name, Object.keys(clusters));
      throw new UsageError(`${problem}\nList it under \`clusters\`, or clear the other side alone with --cluster.`);
    }
    try {
      clients[side] = KubeClient.connect(cluster);
    } catch (error) {
      if (!cluster.secret) throw error;
      throw new Error(`${messageOf(error)}\nTo clear the host alone, give --cluster ${names.host}.`);
    }
  }
  return clients;
}

/** Mirrors come first, so that nothing more is scheduled while the host is cleared. */
async function survey({ tenant, host }: Clients, names: LinkClusters, volumes: boolean): Promise<PlanItem[]> {
  try {
    const sides = [
      tenant && planTenant(tenant, names.host, { volumes, warn: remark }),
      host && planHost(host, names.tenant, { volumes, warn: remark }),
    ];
    return (await Promise.all(sides)).flatMap((plan) => plan ?? []);
  } catch (error) {
    if (!(error instanceof UnreachableError && tenant && host)) throw error;
    throw new Error(`${error.message}\nNothing was changed. To clear the other side alone, name it with --cluster.`);
  }
}

/**
 * Warns of objects that were made for another cluster of the same name. That is expected after a cluster has been
 * replaced, but a wrong kubeconfig or a name that two clusters share looks the same.
 */
async function warnOfOtherPeers({ tenant, host }: Clients, plan: PlanItem[]): Promise<void> {
  if (!tenant || !host) return;
  const [tenantId, hostId] = await Promise.all([tenant.id(), host.id()]);
  const foreign = plan.filter(({ object: { kind, metadata } }) => {
    const peerId = metadata.annotations?.[ANNOTATION.peerId];
    return peerId && peerId !== (kind === NODE.kind ? hostId : tenantId);
  });
  if (foreign.length > 0) remark(`${foreign.length} of these are for a different cluster that had the same name.`);
}

function describe({ cluster, object, note }: PlanItem): string {
  return `${cluster.name}  ${object.kind} ${keyOf(object.metadata)}${note ? `  (${note})` : ""}`;
}
