import {
  formatSelector,
  isReady,
  isWorker,
  LABEL,
  type LinkConfig,
  lends,
  NODE,
  TAINT,
} from "../../shared/model/mod.ts";
import { identityProblem } from "../../shared/runtime/mod.ts";
import { briefly, identityOf } from "../inspect/mod.ts";
import { counted } from "../terminal/mod.ts";
import { type Check, type Finding, failed, ok, type Setup, warning } from "./finding.ts";
import { realLog } from "./real-log.ts";

/** They run once the link's clusters have passed, or the one of them that `--cluster` chose. */
export const LINK_CHECKS: Check<LinkConfig>[] = [identities, lentNodes, optIn, realLog];

async function identities(link: LinkConfig, { scope }: Setup): Promise<Finding[]> {
  if (!scope.sees(link.tenant) || !scope.sees(link.host)) return [];
  const [tenant, host] = await Promise.all([
    identityOf(scope.client(link.tenant), link, "tenant"),
    identityOf(scope.client(link.host), link, "host"),
  ]);
  const [, what, fix] = /^(.*?)[.:] (.*)$/.exec(identityProblem(link, { tenant, host }) ?? "") ?? [];
  return what && fix ? [failed(what, fix)] : [];
}

async function lentNodes(link: LinkConfig, { scope }: Setup): Promise<Finding[]> {
  const { host, tenant, nodes: policy } = link;
  if (!scope.sees(host)) return [];
  const nodes = await scope.client(host).list(NODE, { metadataOnly: true, ...briefly() });
  const hasWorkers = nodes.some(isWorker);
  const lent = nodes.filter((node) => (hasWorkers ? lends(link, node) === true : lends(link, node)));
  if (lent.length > 0) return [ok(`${host} lends ${tenant} ${counted(lent.length, "node")}`)];
  if (!policy.selector) return [warning(`${host} has no node to lend`, `give ${host} a node`)];
  const what = `no node of ${host} matches ${formatSelector(policy.selector)}`;
  return [warning(what, "label the nodes to lend, or correct the link's nodes.selector")];
}

async function optIn({ tenant, nodes }: LinkConfig, { scope }: Setup): Promise<Finding[]> {
  if (nodes.taints !== undefined || !scope.sees(tenant)) return [];
  const own = await scope.client(tenant).list(NODE, { labelSelector: `!${LABEL.host}`, ...briefly() });
  if (!own.some(isReady)) return [];
  return [ok(`${tenant} has nodes of its own, so only pods that tolerate ${TAINT.optIn} run on new mirrors`)];
}
