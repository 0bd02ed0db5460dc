import type { Service } from "../../shared/model/mod.ts";

type Spec = Service["spec"];

/** Addresses that one cluster gave out, and all that would open the Service to the world outside the host. */
const NOT_PORTABLE = [
  "allocateLoadBalancerNodePorts",
  "clusterIPs",
  "externalIPs",
  "externalTrafficPolicy",
  "healthCheckNodePort",
  "ipFamilies",
  "ipFamilyPolicy",
  "loadBalancerClass",
  "loadBalancerIP",
  "loadBalancerSourceRanges",
];

export function portableSpec({ spec }: Service): Spec {
  return {
    ...Object.fromEntries(Object.entries(spec).filter(([field]) => !NOT_PORTABLE.includes(field))),
    type: spec.type === "ExternalName" ? spec.type : "ClusterIP",
    clusterIP: spec.clusterIP === "None" ? "None" : undefined,
    ports: spec.ports?.map(({ nodePort, ...port }) => port),
  };
}

/** A Service cannot become headless or stop being so: it must be made again. */
export function canBecome(current: Service, wanted: Spec): boolean {
  const { type, clusterIP } = portableSpec(current);
  return type === wanted.type && clusterIP === wanted.clusterIP;
}
