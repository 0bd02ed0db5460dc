// The tenant's own cluster IPs and node ports, which a copy has only within what the host grants.
import type { Link, Service } from "podferry";
import { isBalancer, isGrantedPort, isWithin, opensNodePorts } from "podferry/policy";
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

/**
 * The fields of a copy that podferry keeps, as they are and as they should be. Without a grant, an external IP or a node
 * port is podferry's only if it is the original's. Any other is one that the host's owner has added.
 */
export function comparedSpecs(current: Service, wanted: Service, source: Service, link: Link): [Spec, Spec] {
  const hadItsAddress = current.spec.externalIPs?.some((address) => source.spec.clusterIPs?.includes(address));
  const sourcePorts = new Set(source.spec.ports?.map(({ nodePort }) => nodePort));
  const hadItsPort = current.spec.ports?.some(({ nodePort }) => nodePort && sourcePorts.has(nodePort));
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
