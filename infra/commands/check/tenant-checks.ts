// Checks the side effects that a link's mirrors have on the tenant.
import { visibleTaints } from "../../../functions/taint-filter/taints.ts";
import { isReady, keyOf, NAMESPACE, NODE, type Node, POD } from "../../../shared/k8s/mod.ts";
import { isMirror, isMirrorOf, type LinkConfig, mirrorName } from "../../../shared/policy/mod.ts";
import { LABEL, TAINT } from "../../../shared/protocol/mod.ts";
import {
  describeUnforwarded,
  HOW_TO_KEEP_OFF,
  harmOf,
  lentNodesOf,
  type Scope,
  unforwardedWorkloads,
  unlessForbidden,
  withTimeout,
} from "../inspect/mod.ts";
import { counted } from "../terminal/mod.ts";
import { DAEMON_SET, whyStuck } from "./daemon-sets.ts";
import { type Finding, ok, type Setup, warning } from "./finding.ts";

/** A stub for the nodes of a host that `--cluster` leaves out. */
const ANY_NODE: Node = { ...NODE, metadata: { name: "node", labels: { "kubernetes.io/os": "linux" } } };

export async function mirrorsInTenant(link: LinkConfig, { scope }: Setup): Promise<Finding[]> {
  if (!scope.sees(link.tenant)) return [];
  const nodes = await scope.client(link.tenant).list(NODE, withTimeout());
  const hasOwnNodes = nodes.some((node) => !isMirror(node) && isReady(node));
  const optsIn = hasOwnNodes && link.nodes.taints === undefined;
  const made = nodes.filter((node) => isMirrorOf(link, node));
  const mirrors = made.length > 0 ? made : await mirrorsToCome(link, scope, optsIn);
  return [
    ...(optsIn
      ? [ok(`${link.tenant} has nodes of its own, so only pods that tolerate ${TAINT.optIn} run on new mirrors`)]
      : []),
    ...podCidrs(link, nodes),
    ...(await unforwarded(link, scope, mirrors)),
  ];
}

async function mirrorsToCome(link: LinkConfig, scope: Scope, optsIn: boolean): Promise<Node[]> {
  const lent = scope.sees(link.host) ? await lentNodesOf(scope.client(link.host), link) : [ANY_NODE];
  const added = optsIn ? [{ key: TAINT.optIn, effect: "NoSchedule" }] : (link.nodes.taints ?? []);
  return lent.map(({ metadata, spec }) => ({
    ...NODE,
    metadata: {
      name: mirrorName(link, metadata.name),
      labels: { ...metadata.labels, ...link.nodes.labels, [LABEL.host]: link.host },
    },
    spec: { taints: [...visibleTaints(spec?.taints ?? [], link.pods.tolerations), ...added] },
  }));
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
