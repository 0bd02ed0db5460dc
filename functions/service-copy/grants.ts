// The tenant's own cluster IPs and node ports, which a copy has only within what the host grants.
import type { Link, Service } from "podferry";
import { isBalancer, isCarriedBalancer, isGrantedPort, isWithin, opensNodePorts } from "podferry/policy";
import { portableSpec, type Spec } from "./spec.ts";

/** What a copy has beyond the portable part of its original. */
export function grantedSpec(source: Service, link: Link): Spec {
  const range = link.network?.serviceRange;
  const externalIPs = range ? source.spec.clusterIPs?.filter((address) => isWithin([range], address)) : undefined;
  return {
    externalIPs: externalIPs?.length ? externalIPs : undefined,
    ...(opensNodePorts(source, link) && nodePortsOf({ ...source.spec, type: "NodePort" })),
  };
}

/** A copy's spec without the grant that the host's refusal names. Unset if it names none that the copy has. */
export function withoutRefusedGrant(wanted: Service, message: string): Spec | undefined {
  const { spec } = wanted;
  if (spec.externalIPs && /externalIPs|external IPs/i.test(message)) return { ...spec, externalIPs: undefined };
  if (spec.type === "NodePort" && /nodePort/i.test(message)) return { ...spec, ...nodePortsOf(portableSpec(wanted)) };
  return undefined;
}

/**
 * The patch that frees those of a load balancer's node ports that were its original's by a grant which has ended. A host
 * keeps a port that a patch only leaves out, unless it is told to allocate none. balancer-admit then has it choose others.
 */
export function releaseOfPorts(current: Service, source: Service, link: Link): Spec | undefined {
  const sourcePorts = nodePortNumbersOf(source);
  const isLost = (nodePort: number | undefined): boolean => sourcePorts.has(nodePort) && !isGrantedPort(nodePort, link);
  const { ports = [] } = current.spec;
  if (!isCarriedBalancer(current) || !ports.some(({ nodePort }) => isLost(nodePort))) return undefined;
  return {
    allocateLoadBalancerNodePorts: false,
    ports: ports.map((port) => (isLost(port.nodePort) ? { ...port, nodePort: undefined } : port)),
  };
}

/**
 * The fields of a copy that podferry keeps, as they are and as they should be. Without a grant, an external IP or a node
 * port is podferry's only if it is the original's. Any other is one that the host's owner has added.
 */
export function comparedSpecs(current: Service, wanted: Service, source: Service, link: Link): [Spec, Spec] {
  const hadItsAddress = current.spec.externalIPs?.some((address) => source.spec.clusterIPs?.includes(address));
  const sourcePorts = nodePortNumbersOf(source);
  const hadItsPort = current.spec.ports?.some(({ nodePort }) => sourcePorts.has(nodePort));
  const keepsPorts = (link.expose?.nodePorts || hadItsPort) && !isBalancer(current);
  const kept = (service: Service): Spec => ({
    ...portableSpec(service),
    ...((link.network?.serviceRange || hadItsAddress) && { externalIPs: service.spec.externalIPs }),
    ...(keepsPorts && service.spec.type === "NodePort" && nodePortsOf(service.spec)),
  });
  if (!isBalancer(current)) return [kept(current), kept(wanted)];

  // The host gives a load balancer's other ports their numbers, and keeps them when a patch names none.
  const wantedPorts = source.spec.ports?.map(({ nodePort, ...port }) => ({
    ...port,
    nodePort: isGrantedPort(nodePort, link) ? nodePort : undefined,
  }));
  const currentPorts = current.spec.ports?.map((port, index) => ({
    ...port,
    nodePort: wantedPorts?.[index]?.nodePort && port.nodePort,
  }));
  return [
    { ...kept(current), ports: currentPorts },
    { ...kept(wanted), ports: wantedPorts },
  ];
}

function nodePortsOf({ type, ports, externalTrafficPolicy }: Spec): Spec {
  return { type, ports, externalTrafficPolicy };
}

function nodePortNumbersOf({ spec }: Service): Set<number | undefined> {
  return new Set(spec.ports?.flatMap(({ nodePort }) => nodePort || []));
}
