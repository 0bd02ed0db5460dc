// Checks the side effects that a link's mirrors have on the tenant.
import { keyOf, NAMESPACE, NODE, type Node, POD } from "../../../shared/k8s/mod.ts";
import { isMirror, type LinkConfig } from "../../../shared/policy/mod.ts";
import { TAINT } from "../../../shared/protocol/mod.ts";
import {
  describeUnforwarded,
  HOW_TO_KEEP_OFF,
  harmOf,
  mirrorsOf,
  needsOptIn,
  type Scope,
  unforwardedWorkloads,
  unlessForbidden,
  withTimeout,
} from "../inspect/mod.ts";
import { counted } from "../terminal/mod.ts";
import { DAEMON_SET, whyStuck } from "./daemon-sets.ts";
import { type Finding, ok, type Setup, warning } from "./finding.ts";

export async function mirrorsInTenant(link: LinkConfig, { scope, lists }: Setup): Promise<Finding[]> {
  if (!scope.sees(link.tenant)) return [];
  const nodes = await lists.of(link.tenant, NODE);
  const mirrors = await mirrorsOf(link, scope, nodes);
  return [
    ...(needsOptIn(link, nodes)
      ? [ok(`${link.tenant} has nodes of its own, so only pods that tolerate ${TAINT.optIn} run on new mirrors`)]
      : []),
    ...podCidrs(link, nodes),
    ...(await unforwarded(link, scope, mirrors)),
  ];
}

/** The controller manager's flags cannot be read, but a node's range shows that it allocates them. */
function podCidrs({ tenant }: LinkConfig, nodes: Node[]): Finding[] {
  const holders = nodes.filter(({ spec }) => spec?.podCIDR);
  if (holders.length === 0) return [];
  const taken = counted(holders.filter(isMirror).length, "mirror");
  const what = `${tenant} gives every node a pod CIDR such as ${holders[0]?.spec?.podCIDR}, and so every mirror (${taken} so far): once they run out, its own new nodes get none`;
  const fix =
    "see that its controller manager's --cluster-cidr has a range of --node-cidr-mask-size for each node and each mirror, " +
    "or lend fewer nodes with nodes.selector; a tenant with no nodes of its own can set --allocate-node-cidrs=false";
  return [warning(what, fix)];
}

async function unforwarded(link: LinkConfig, scope: Scope, mirrors: Node[]): Promise<Finding[]> {
  const tenant = scope.client(link.tenant);
  const [pending, namespaces, daemonSets = []] = await Promise.all([
    tenant.list(POD, { fieldSelector: "status.phase=Pending", ...withTimeout() }),
    tenant.list(NAMESPACE, { metadataOnly: true, ...withTimeout() }),
    // podferry's own RBAC does not allow listing DaemonSets. Their Pending pods show the same problem, once there are
    // mirrors.
    unlessForbidden(tenant.list(DAEMON_SET, withTimeout())),
  ]);
  const mirrorNames = new Set(mirrors.map(({ metadata }) => metadata.name));
  const stuck = unforwardedWorkloads(pending.filter(({ spec }) => mirrorNames.has(spec.nodeName ?? "")));
  const findings = stuck.map((each) => warning(describeUnforwarded(each), HOW_TO_KEEP_OFF));
  const labelsOf = new Map(namespaces.map(({ metadata }) => [metadata.name, metadata.labels]));
  for (const daemonSet of daemonSets) {
    const workload = `${DAEMON_SET.kind} ${keyOf(daemonSet.metadata)}`;
    const why = whyStuck(daemonSet, {
      link,
      mirrors,
      namespaceLabels: labelsOf.get(daemonSet.metadata.namespace ?? ""),
    });
    if (!why || stuck.some((each) => each.workload === workload)) continue;
    findings.push(
      warning(`${workload} will have unforwarded pods on mirrors${harmOf(workload)}: ${why}`, HOW_TO_KEEP_OFF),
    );
  }
  return findings;
}
