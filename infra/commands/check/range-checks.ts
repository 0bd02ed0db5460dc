// Checks the addresses that a config says a host has, and those that two clusters both give to pods.
import {
  type AddressRange,
  NODE,
  type Node,
  overlaps,
  parseCidr,
  parseIp,
  SERVICE,
  type Service,
} from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import { isMirror, isSpecialAddress, type LinkConfig } from "../../../shared/policy/mod.ts";
import { counted, firstFew } from "../terminal/mod.ts";
import { type Finding, ok, type Setup, warning } from "./finding.ts";

export async function hostRanges(client: KubeClient, { scope, lists }: Setup): Promise<Finding[]> {
  const { name } = client;
  const ranges = scope.config.clusters[name]?.ranges;
  if (!ranges || !scope.links.some(({ host }) => host === name)) return [];
  const [nodes, services] = await Promise.all([lists.of(name, NODE), lists.of(name, SERVICE)]);
  return findingsOnRanges(name, ranges, nodes, services);
}

export function findingsOnRanges(host: string, ranges: string[], nodes: Node[], services: Service[]): Finding[] {
  const covered = ranges.map(parseCidr).sort((one, other) => (one.first < other.first ? -1 : 1));
  const isMissed = (range: AddressRange | undefined): boolean =>
    range !== undefined && !isSpecialAddress(range) && !covers(covered, range);
  const addresses = nodes.filter((node) => !isMirror(node)).flatMap(({ status }) => status?.addresses ?? []);
  const missed = {
    "node IP": addresses.map(({ address }) => address).filter((address) => isMissed(parseIp(address))),
    "pod CIDR": podCidrsOf(nodes).filter((cidr) => isMissed(parseCidr(cidr))),
    "cluster IP": services.flatMap(({ spec }) => spec.clusterIPs ?? []).filter((address) => isMissed(parseIp(address))),
  };
  const fix = `add their ranges to clusters.${host}.ranges`;
  const findings = Object.entries(missed).flatMap(([noun, all]) => {
    const some = [...new Set(all)];
    const what = `its ranges miss ${counted(some.length, noun)} (${firstFew(some)}), so a tenant's endpoint may lead there`;
    return some.length > 0 ? [warning(what, fix)] : [];
  });
  return findings.length > 0 ? findings : [ok("its ranges cover its nodes, their pod CIDRs and its Services")];
}

/** The ranges are in the order of their first addresses, and may cover the other only together. */
function covers(ranges: AddressRange[], { family, first, last }: AddressRange): boolean {
  let next = first;
  for (const range of ranges) {
    if (range.family === family && range.first <= next && range.last >= next) next = range.last + 1n;
  }
  return next > last;
}

/** Compares the host with its tenant, and with the hosts of the tenant's earlier links. */
export async function podRanges(link: LinkConfig, { scope, lists }: Setup): Promise<Finding[]> {
  const { links, clusters } = scope.config;
  const { tenant, host } = link;
  const cidrsIn = async (cluster: string): Promise<string[]> =>
    // A cluster that does not answer has failed its own check.
    scope.sees(cluster) ? podCidrsOf(await lists.of(cluster, NODE).catch(() => [])) : [];
  const earlier = links.slice(0, links.indexOf(link)).filter((each) => each.tenant === tenant);
  const own = await cidrsIn(host);
  const findings = findingsOnOverlap(link, tenant, await cidrsIn(tenant), [...own, ...(clusters[host]?.ranges ?? [])]);
  // Two hosts' `ranges` are not compared, since both may use the same cluster IPs without harm.
  for (const other of earlier) findings.push(...findingsOnOverlap(link, other.host, await cidrsIn(other.host), own));
  return findings;
}

export function findingsOnOverlap(
  { tenant, host }: LinkConfig,
  other: string,
  others: string[],
  hosts: string[],
): Finding[] {
  const ranges = hosts.map(parseCidr);
  for (const cidr of others) {
    const range = parseCidr(cidr);
    const at = ranges.findIndex((each) => overlaps(each, range));
    if (at < 0) continue;
    const what = `${other}'s pod range ${cidr} overlaps ${host}'s ${hosts[at]}, so two of ${tenant}'s pods may have one address, and neither cluster can route to the other's`;
    return [
      warning(
        what,
        `give ${other} and ${host} pod ranges of their own, or keep the pods that talk to each other in one of them`,
      ),
    ];
  }
  return [];
}

/** A mirror gets a pod CIDR too, and no pod ever has an address in it. */
function podCidrsOf(nodes: Node[]): string[] {
  return nodes.filter((node) => !isMirror(node)).flatMap(({ spec }) => spec?.podCIDRs ?? []);
}
