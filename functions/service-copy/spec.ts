import type { Link, Service } from "podferry";
import { hostExternalName } from "./external-name.ts";

export type Spec = Service["spec"];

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

/** The part of a Service's spec that means the same in any cluster. */
export function portableSpec({ spec }: Service): Spec {
  return {
    ...Object.fromEntries(Object.entries(spec).filter(([field]) => !NOT_PORTABLE.includes(field))),
    type: spec.type === "ExternalName" ? spec.type : "ClusterIP",
    clusterIP: spec.clusterIP === "None" ? "None" : undefined,
    ports: spec.ports?.map(({ nodePort, ...port }) => port),
  };
}

/** The spec of a Service's copy, but for its IP families. */
export function hostSpec(source: Service, link: Link): Spec {
  const spec = portableSpec(source);
  return spec.externalName ? { ...spec, externalName: hostExternalName(spec.externalName, link) } : spec;
}

/** A new copy asks for its original's first family, and gets a second one if it wants one and the host has it. */
export function familiesToAsk({ spec }: Service): Spec {
  const [first] = spec.ipFamilies ?? [];
  return first ? { ipFamilies: [first], ipFamilyPolicy: isDualStack(spec) ? "PreferDualStack" : "SingleStack" } : {};
}

/** For a host that lacks the family which was asked for. */
export const ANY_FAMILIES: Spec = { ipFamilyPolicy: "PreferDualStack" };

/** A copy's first family cannot change. If that is not its original's, the copy gets the other one beside it. */
export function familiesPatch(current: Service, source: Service): Spec | undefined {
  const has = current.spec.ipFamilies?.[0];
  const wants = source.spec.ipFamilies?.[0];
  if (!has || !wants) return undefined;
  const needsBoth = isDualStack(source.spec) || has !== wants;
  if (needsBoth === isDualStack(current.spec)) return undefined;
  return { ipFamilyPolicy: needsBoth ? "PreferDualStack" : "SingleStack" };
}

function isDualStack({ ipFamilyPolicy = "SingleStack" }: Spec): boolean {
  return ipFamilyPolicy !== "SingleStack";
}

/** A Service cannot become headless or stop being so: it must be made again. */
export function canBecome(current: Service, wanted: Spec): boolean {
  const { type, clusterIP } = portableSpec(current);
  return type === wanted.type && clusterIP === wanted.clusterIP;
}
